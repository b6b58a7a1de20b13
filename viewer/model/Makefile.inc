viewer_libviewer_la_SOURCES += \
	viewer/model/baseline.c viewer/model/baseline.h \
	viewer/model/breakdown.c viewer/model/breakdown.h \
	viewer/model/change.c viewer/model/change.h \
	viewer/model/comparison.c viewer/model/comparison.h \
	viewer/model/fastest.c viewer/model/fastest.h \
	viewer/model/fleet.c viewer/model/fleet.h \
	viewer/model/keyed.h \
	viewer/model/merge.c viewer/model/merge.h \
	viewer/model/moment.c viewer/model/moment.h \
	viewer/model/must.c viewer/model/must.h \
	viewer/model/outline.c viewer/model/outline.h \
	viewer/model/plot.c viewer/model/plot.h \
	viewer/model/ranking.c viewer/model/ranking.h \
	viewer/model/reading.c viewer/model/reading.h \
	viewer/model/reel.c viewer/model/reel.h \
	viewer/model/run_group.c viewer/model/run_group.h \
	viewer/model/scene.c viewer/model/scene.h \
	viewer/model/series.c viewer/model/series.h \
	viewer/model/series_shifts.c viewer/model/series_shifts.h \
	viewer/model/shift.c viewer/model/shift.h \
	viewer/model/timeline.c viewer/model/timeline.h \
	viewer/model/trend.c viewer/model/trend.h \
	viewer/model/watch.c viewer/model/watch.h
