viewer_libviewer_la_SOURCES += viewer/chart/plot.c viewer/chart/plot.h
