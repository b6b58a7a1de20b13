# The examples link the shared library, as users do. With -no-install they are real programs in
# the build tree, not libtool's wrapper scripts, and so run under their own names.
noinst_PROGRAMS += examples/minimal examples/game/game examples/server/server
noinst_LTLIBRARIES += examples/server/libgc.la
EXTRA_DIST += examples/demo.sh

examples_minimal_LDADD = libprof/libprof.la
examples_minimal_LDFLAGS = -no-install

examples_game_game_SOURCES = \
	examples/game/ai.c examples/game/ai.h \
	examples/game/jobs.c examples/game/jobs.h \
	examples/game/label.c examples/game/label.h \
	examples/game/main.c \
	examples/game/physics.c examples/game/physics.h \
	examples/game/render.c examples/game/render.h \
	examples/loop.c examples/loop.h
examples_game_game_LDADD = libprof/libprof.la -lm
examples_game_game_LDFLAGS = -no-install

examples_server_libgc_la_SOURCES = \
	examples/server/gc.c examples/server/gc.h \
	examples/server/gc_cards.c \
	examples/server/gc_compact.c \
	examples/server/gc_heap.h
examples_server_libgc_la_LIBADD = libprof/libprof.la

examples_server_server_SOURCES = \
	examples/loop.c examples/loop.h \
	examples/server/main.c \
	examples/server/world.c examples/server/world.h
examples_server_server_LDADD = examples/server/libgc.la libprof/libprof.la
examples_server_server_LDFLAGS = -no-install
