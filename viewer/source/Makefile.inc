viewer_libviewer_la_SOURCES += \
	viewer/source/carrier.c viewer/source/carrier.h \
	viewer/source/child.c viewer/source/child.h \
	viewer/source/file.c \
	viewer/source/inbox.c viewer/source/inbox.h \
	viewer/source/local.c \
	viewer/source/monotonic.h \
	viewer/source/outlet.c viewer/source/outlet.h \
	viewer/source/pid.c viewer/source/pid.h \
	viewer/source/scratch.c viewer/source/scratch.h \
	viewer/source/source.c viewer/source/source.h \
	viewer/source/sources.c viewer/source/sources.h \
	viewer/source/splitter.c viewer/source/splitter.h \
	viewer/source/ssh.c \
	viewer/source/tcp.c \
	viewer/source/wire/endpoint.c viewer/source/wire/endpoint.h \
	viewer/source/wire/peers.c viewer/source/wire/peers.h \
	viewer/source/wire/wire.c viewer/source/wire/wire.h
