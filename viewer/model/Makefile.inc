viewer_libviewer_la_SOURCES += \
	viewer/model/must.c viewer/model/must.h
