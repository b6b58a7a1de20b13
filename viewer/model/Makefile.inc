viewer_libviewer_la_SOURCES += \
	viewer/model/must.c viewer/model/must.h
viewer_libviewer_la_SOURCES += viewer/model/plot.c viewer/model/plot.h
