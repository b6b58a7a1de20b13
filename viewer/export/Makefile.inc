viewer_libviewer_la_SOURCES += \
	viewer/export/json.c viewer/export/json.h
