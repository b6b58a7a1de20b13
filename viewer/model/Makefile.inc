viewer_libviewer_la_SOURCES += \
	viewer/model/live/baseline.c viewer/model/live/baseline.h \
	viewer/model/live/breakdown.c viewer/model/live/breakdown.h \
	viewer/model/live/merge.c viewer/model/live/merge.h \
	viewer/model/live/outline.c viewer/model/live/outline.h \
	viewer/model/live/ranking.c viewer/model/live/ranking.h \
	viewer/model/live/reel.c viewer/model/live/reel.h \
	viewer/model/live/scene.c viewer/model/live/scene.h \
	viewer/model/live/timeline.c viewer/model/live/timeline.h \
	viewer/model/live/trend.c viewer/model/live/trend.h \
	viewer/model/change.c viewer/model/change.h \
	viewer/model/comparison.c viewer/model/comparison.h \
	viewer/model/fastest.c viewer/model/fastest.h \
	viewer/model/fleet.c viewer/model/fleet.h \
	viewer/model/keyed.h \
	viewer/model/moment.c viewer/model/moment.h \
	viewer/model/must.c viewer/model/must.h \
	viewer/model/plot.c viewer/model/plot.h \
	viewer/model/reading.c viewer/model/reading.h \
	viewer/model/run_group.c viewer/model/run_group.h \
	viewer/model/series.c viewer/model/series.h \
	viewer/model/series_shifts.c viewer/model/series_shifts.h \
	viewer/model/shift.c viewer/model/shift.h \
	viewer/model/watch.c viewer/model/watch.h
