viewer_libviewer_la_SOURCES += \
	viewer/model/fleet.c viewer/model/fleet.h \
	viewer/model/must.c viewer/model/must.h
viewer_libviewer_la_SOURCES += viewer/model/plot.c viewer/model/plot.h
viewer_libviewer_la_SOURCES += \
	viewer/model/change.c viewer/model/change.h \
	viewer/model/shift.c viewer/model/shift.h
