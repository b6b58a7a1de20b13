viewer_libviewer_la_SOURCES += \
	viewer/model/fleet.c viewer/model/fleet.h \
	viewer/model/must.c viewer/model/must.h
viewer_libviewer_la_SOURCES += viewer/model/plot.c viewer/model/plot.h
