viewer_libviewer_la_SOURCES += \
	viewer/model/change/change.c viewer/model/change/change.h \
	viewer/model/change/check.c viewer/model/change/check.h \
	viewer/model/change/compared_scope.c viewer/model/change/compared_scope.h \
	viewer/model/change/comparison.c viewer/model/change/comparison.h \
	viewer/model/change/cost.c viewer/model/change/cost.h \
	viewer/model/change/cost_stats.c viewer/model/change/cost_stats.h \
	viewer/model/change/lengths.c viewer/model/change/lengths.h \
	viewer/model/change/load.c viewer/model/change/load.h \
	viewer/model/change/load_log.c viewer/model/change/load_log.h \
	viewer/model/change/measure.c viewer/model/change/measure.h \
	viewer/model/change/moves.c viewer/model/change/moves.h \
	viewer/model/change/pooling.c viewer/model/change/pooling.h \
	viewer/model/change/series.c viewer/model/change/series.h \
	viewer/model/change/shift_finder.c viewer/model/change/shift_finder.h \
	viewer/model/change/shift_search.c viewer/model/change/shift_search.h \
	viewer/model/live/baseline.c viewer/model/live/baseline.h \
	viewer/model/live/breakdown.c viewer/model/live/breakdown.h \
	viewer/model/live/filter.c viewer/model/live/filter.h \
	viewer/model/live/incident.c viewer/model/live/incident.h \
	viewer/model/live/lately.c viewer/model/live/lately.h \
	viewer/model/live/merge.c viewer/model/live/merge.h \
	viewer/model/live/outline.c viewer/model/live/outline.h \
	viewer/model/live/outline_lines.c \
	viewer/model/live/playback.c viewer/model/live/playback.h \
	viewer/model/live/ranking.c viewer/model/live/ranking.h \
	viewer/model/live/thinned_list.c viewer/model/live/thinned_list.h \
	viewer/model/live/view_state.c viewer/model/live/view_state.h \
	viewer/model/live/trend.c viewer/model/live/trend.h \
	viewer/model/live/worst_frame.c viewer/model/live/worst_frame.h \
	viewer/model/part/match.c \
	viewer/model/part/part.c viewer/model/part/part.h \
	viewer/model/part/subtract.c viewer/model/part/subtract.h \
	viewer/model/alert_budget.c viewer/model/alert_budget.h \
	viewer/model/alerts.c viewer/model/alerts.h \
	viewer/model/fleet.c viewer/model/fleet.h \
	viewer/model/function_totals.c viewer/model/function_totals.h \
	viewer/model/lateness.c viewer/model/lateness.h \
	viewer/model/restart.c viewer/model/restart.h \
	viewer/model/slow_details.c viewer/model/slow_details.h \
	viewer/model/source_status.h \
	viewer/model/run_group.c viewer/model/run_group.h \
	viewer/model/scope_list.c viewer/model/scope_list.h \
	viewer/model/scope_samples.c viewer/model/scope_samples.h
