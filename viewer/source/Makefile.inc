viewer_libviewer_la_SOURCES += \
	viewer/source/child.c viewer/source/child.h \
	viewer/source/event.h \
	viewer/source/file.c \
	viewer/source/json_arena.c viewer/source/json_arena.h \
	viewer/source/late_mark.c viewer/source/late_mark.h \
	viewer/source/monotonic.h \
	viewer/source/preloadable.c viewer/source/preloadable.h \
	viewer/source/profiled.c viewer/source/profiled.h \
	viewer/source/reader.c viewer/source/reader.h \
	viewer/source/relay_sender.c viewer/source/relay_sender.h \
	viewer/source/socket.c \
	viewer/source/socket_helper.c viewer/source/socket_helper.h \
	viewer/source/source.c viewer/source/source.h \
	viewer/source/sources.c viewer/source/sources.h \
	viewer/source/splitter.c viewer/source/splitter.h \
	viewer/source/ssh.c \
	viewer/source/ssh_route.c viewer/source/ssh_route.h \
	viewer/source/unseen.c viewer/source/unseen.h \
	viewer/source/wire/connections.c viewer/source/wire/connections.h \
	viewer/source/wire/endpoint.c viewer/source/wire/endpoint.h \
	viewer/source/wire/interface.h \
	viewer/source/wire/local_socket.c viewer/source/wire/local_socket.h \
	viewer/source/wire/queue.c viewer/source/wire/queue.h \
	viewer/source/wire/wire.c viewer/source/wire/wire.h
