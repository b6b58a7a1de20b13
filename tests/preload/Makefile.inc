# The scripts build their programs, which must not be linked with libprof or wrapped by libtool.
EXTRA_DIST += \
	tests/preload/game.c \
	tests/preload/lib.sh \
	tests/preload/locked_heap.c \
	tests/preload/plugin_host.c \
	tests/preload/servers.c \
	tests/preload/swaps.c \
	tests/preload/unharmed.c
test_scripts += \
	tests/preload/command.sh \
	tests/preload/frames.sh \
	tests/preload/harm.sh \
	tests/preload/loops.sh
