viewer_libviewer_la_SOURCES += \
	viewer/cmd/changes.c \
	viewer/cmd/command.c viewer/cmd/command.h \
	viewer/cmd/command_help.c \
	viewer/cmd/command_line.c \
	viewer/cmd/command_list.h \
	viewer/cmd/diff.c \
	viewer/cmd/history.c \
	viewer/cmd/history_functions.c \
	viewer/cmd/history_groups.c viewer/cmd/history.h \
	viewer/cmd/history_path.c \
	viewer/cmd/metrics.c \
	viewer/cmd/batch.c viewer/cmd/batch.h \
	viewer/cmd/options.c viewer/cmd/options.h \
	viewer/cmd/query.c viewer/cmd/query.h \
	viewer/cmd/record.c \
	viewer/cmd/relay.c \
	viewer/cmd/report.c \
	viewer/cmd/run.c \
	viewer/cmd/view.c \
	viewer/cmd/view_feed.c viewer/cmd/view_feed.h
