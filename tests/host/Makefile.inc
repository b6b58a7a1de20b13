# Real programs that the library must not harm: see lib.sh.
host_tests = \
	tests/host/builds.sh \
	tests/host/compile.sh \
	tests/host/engine.sh \
	tests/host/exits.sh \
	tests/host/fences.sh \
	tests/host/forks.sh \
	tests/host/moved_peer.sh \
	tests/host/neighbours.sh \
	tests/host/output.sh \
	tests/host/resources.sh \
	tests/host/sampling.sh \
	tests/host/sampling_guards.sh \
	tests/host/scopes.sh \
	tests/host/settings.sh \
	tests/host/viewers.sh \
	tests/host/volume.sh
test_scripts += $(host_tests)
EXTRA_DIST += tests/host/lib.sh tests/host/figures.jq tests/host/every_form.c \
	tests/host/builds.c tests/fixtures/abi.txt
# Not by their folder, which make would build from engine.sh whenever that is newer.
EXTRA_DIST += tests/host/engine/expected.txt tests/host/engine/main.cpp \
	tests/host/engine/other_file.cpp tests/host/engine/plugin.cpp tests/host/engine/shared.h \
	tests/host/engine/through_c.c

check_PROGRAMS += \
	tests/host/allocator \
	tests/host/bare_loader \
	tests/host/host \
	tests/host/language \
	tests/host/messaging \
	tests/host/sampled_names \
	tests/host/static_messaging \
	tests/host/watcher
check_LTLIBRARIES += tests/host/messaging_plugin.la tests/host/plugin.la tests/host/static_plugin.la

scenario_sources = tests/host/scenario.c tests/host/scenario.h tests/host/compute.h

# With -no-install these are programs, not libtool's scripts, so an emulator can run them.
tests_host_host_SOURCES = $(scenario_sources) \
	tests/host/exits.c \
	tests/host/fibers.c \
	tests/host/forks.c \
	tests/host/loader.c \
	tests/host/nesting.c \
	tests/host/output.c \
	tests/host/peers.c \
	tests/host/resources.c \
	tests/host/sampling.c \
	tests/host/sampling_guards.c tests/host/filter.h \
	tests/host/sampling_ticks.c \
	tests/host/signals.c \
	tests/host/slow_frames.c \
	tests/host/surroundings.c \
	tests/host/threads.c \
	tests/host/volume.c
tests_host_host_LDADD = libprof/libprof.la -ldl -lm
tests_host_host_LDFLAGS = -no-install

tests_host_allocator_SOURCES = $(scenario_sources) tests/host/allocator.c
tests_host_allocator_LDADD = libprof/libprof.la
tests_host_allocator_LDFLAGS = -no-install

tests_host_language_SOURCES = $(scenario_sources) tests/host/language.cpp
tests_host_language_LDADD = libprof/libprof.la
tests_host_language_LDFLAGS = -no-install -pthread

tests_host_sampled_names_SOURCES = tests/host/sampled_names.cpp
tests_host_sampled_names_LDADD = libprof/libprof.la -ldl
tests_host_sampled_names_LDFLAGS = -no-install

tests_host_messaging_SOURCES = $(scenario_sources) tests/host/messaging.c
tests_host_messaging_LDADD = libprof/libprof.la $(NANOMSG_LIBS) $(CJSON_LIBS) -ldl
tests_host_messaging_LDFLAGS = -no-install

tests_host_static_messaging_SOURCES = $(tests_host_messaging_SOURCES)
tests_host_static_messaging_LDADD = libprof/libprof.a $(NANOMSG_LIBS) $(CJSON_LIBS) -ldl -lm

tests_host_bare_loader_SOURCES = $(scenario_sources) tests/host/loader.c
tests_host_bare_loader_CPPFLAGS = $(AM_CPPFLAGS) -DPROF_DISABLE
tests_host_bare_loader_LDADD = -ldl

if NNG
check_PROGRAMS += tests/host/nng
tests_host_nng_SOURCES = $(scenario_sources) tests/host/nng.c
tests_host_nng_LDADD = libprof/libprof.la -lnng
tests_host_nng_LDFLAGS = -no-install
endif

tests_host_watcher_LDADD = protocol/libprotocol.la $(NANOMSG_LIBS)

# Without -rpath, libtool would make no shared object of them.
plugin_flags = -module -avoid-version -rpath /nowhere
tests_host_messaging_plugin_la_LIBADD = $(NANOMSG_LIBS)
tests_host_messaging_plugin_la_LDFLAGS = $(plugin_flags)
tests_host_plugin_la_LIBADD = libprof/libprof.la
tests_host_plugin_la_LDFLAGS = $(plugin_flags)
tests_host_static_plugin_la_SOURCES = tests/host/plugin.c
tests_host_static_plugin_la_LIBADD = -ldl -lm
# libtool puts the archive after the libraries that it needs, so they are named again.
tests_host_static_plugin_la_LDFLAGS = $(plugin_flags) -Wl,libprof/libprof.a,-lm
EXTRA_tests_host_static_plugin_la_DEPENDENCIES = libprof/libprof.a
