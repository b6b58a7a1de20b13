viewer_libviewer_la_SOURCES += \
	viewer/source/address.c viewer/source/address.h \
	viewer/source/sources.h
