viewer_libviewer_la_SOURCES += \
	viewer/tui/action.c viewer/tui/action.h \
	viewer/tui/canvas.c viewer/tui/canvas.h \
	viewer/tui/details.c \
	viewer/tui/flame.c \
	viewer/tui/footer.c \
	viewer/tui/frames.c \
	viewer/tui/gauges.c \
	viewer/tui/header.c \
	viewer/tui/help.c \
	viewer/tui/label.c viewer/tui/label.h \
	viewer/tui/lanes.c viewer/tui/lanes.h \
	viewer/tui/line.c viewer/tui/line.h \
	viewer/tui/list.c viewer/tui/list.h \
	viewer/tui/loop_table.c \
	viewer/tui/loops.c \
	viewer/tui/mouse.c \
	viewer/tui/names.c viewer/tui/names.h \
	viewer/tui/navigate.c \
	viewer/tui/notices.c \
	viewer/tui/page.h \
	viewer/tui/processes.c \
	viewer/tui/prompt.c \
	viewer/tui/sampling.c \
	viewer/tui/scope_columns.c viewer/tui/scope_columns.h \
	viewer/tui/scope_name.c viewer/tui/scope_name.h \
	viewer/tui/scope_words.c \
	viewer/tui/scopes.c \
	viewer/tui/situations.c \
	viewer/tui/slow_columns.c viewer/tui/slow_columns.h \
	viewer/tui/slow_frame.c viewer/tui/slow_frame.h \
	viewer/tui/slow_frames.c \
	viewer/tui/sources.c \
	viewer/tui/state.h \
	viewer/tui/states.c \
	viewer/tui/table.c viewer/tui/table.h \
	viewer/tui/terminal.c viewer/tui/terminal.h \
	viewer/tui/threads.c \
	viewer/tui/timeline.c \
	viewer/tui/trends.c \
	viewer/tui/ui.c viewer/tui/ui.h
