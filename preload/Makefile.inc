# What `profview run` preloads. With -fexceptions, a thread that is cancelled in a wait ends its scope.
pkglib_LTLIBRARIES = preload/preload.la
preload_preload_la_SOURCES = \
	preload/base.h \
	preload/call.c preload/call.h \
	preload/dlsym.c \
	preload/event_loop.c preload/event_loop.h \
	preload/graphics.c preload/graphics.h \
	preload/guards.c \
	preload/habit.c preload/habit.h \
	preload/handler.c preload/handler.h \
	preload/interface.h \
	preload/modules.c preload/modules.h \
	preload/place.c preload/place.h \
	preload/real.c preload/real.h \
	preload/start.c preload/start.h \
	preload/waits.c
preload_preload_la_CFLAGS = $(AM_CFLAGS) -fvisibility=hidden -fexceptions
preload_preload_la_LIBADD = libprof/libprof.la -ldl
preload_preload_la_LIBTOOLFLAGS = --tag=disable-static
preload_preload_la_LDFLAGS = -module -avoid-version -Wl,-z,now

# libtool links it again as it installs it, against the installed libprof.
preload_install = install-pkglibLTLIBRARIES
$(preload_install): install-libLTLIBRARIES
