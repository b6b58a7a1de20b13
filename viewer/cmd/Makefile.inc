viewer_libviewer_la_SOURCES += \
	viewer/cmd/command.c viewer/cmd/command.h viewer/cmd/command_list.h \
	viewer/cmd/command_help.c viewer/cmd/command_line.c \
	viewer/cmd/pump.c viewer/cmd/pump.h
viewer_libviewer_la_SOURCES += viewer/cmd/metrics.c viewer/cmd/report.c viewer/cmd/report.h
viewer_libviewer_la_SOURCES += viewer/cmd/relay.c
