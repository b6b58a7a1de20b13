viewer_libviewer_la_SOURCES += \
	viewer/base/datetime.c viewer/base/datetime.h \
	viewer/base/or_die.c viewer/base/or_die.h \
	viewer/base/sample_request.c viewer/base/sample_request.h
