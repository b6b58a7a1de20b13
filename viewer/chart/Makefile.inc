viewer_libviewer_la_SOURCES += \
	viewer/chart/flame.c viewer/chart/flame.h \
	viewer/chart/plot.c viewer/chart/plot.h \
	viewer/chart/timeline.c viewer/chart/timeline.h
