EXTRA_DIST += tests/bench/floor.h tests/bench/real_frame.h tests/bench/frame_bench.sh \
	tests/bench/frame_bench.cpp tests/bench/site_bench.sh tests/bench/viewer_process.h
benchmarks += \
	tests/bench/frame_bench.sh \
	tests/bench/scope_bench \
	tests/bench/request_bench \
	tests/bench/sampling_bench \
	tests/bench/site_bench.sh \
	tests/bench/estimate_bench \
	tests/bench/collect_bench \
	tests/bench/gc_bench
EXTRA_PROGRAMS += tests/bench/collect_bench tests/bench/estimate_bench tests/bench/gc_bench \
	tests/bench/scope_bench tests/bench/request_bench tests/bench/sampling_bench
# These link the shared library, as users do.
library_bench_ldadd = libprof/libprof.la tests/support/libsupport.la protocol/libprotocol.la
tests_bench_scope_bench_LDADD = $(library_bench_ldadd)
tests_bench_request_bench_LDADD = $(library_bench_ldadd)
tests_bench_sampling_bench_LDADD = $(library_bench_ldadd)
tests_bench_collect_bench_SOURCES = tests/bench/collect_bench.c tests/support/bench.c
tests_bench_collect_bench_CPPFLAGS = $(AM_CPPFLAGS)
tests_bench_collect_bench_LDADD = libprof/libinner.la
tests_bench_estimate_bench_SOURCES = tests/bench/estimate_bench.c tests/support/bench.c
tests_bench_estimate_bench_CPPFLAGS = $(AM_CPPFLAGS) $(LUA_CFLAGS)
tests_bench_estimate_bench_LDADD = libprof/libinner.la $(LUA_LIBS)
tests_bench_gc_bench_LDADD = examples/server/libgc.la libprof/libprof.la tests/support/libsupport.la

if VIEWER
viewer_benchmarks = \
	tests/bench/history_bench \
	tests/bench/process_bench \
	tests/bench/receive_bench \
	tests/bench/report_bench \
	tests/bench/viewer_bench
benchmarks += $(viewer_benchmarks)
EXTRA_PROGRAMS += $(viewer_benchmarks)
tests_bench_process_bench_LDADD = $(library_bench_ldadd)
tests_bench_viewer_bench_SOURCES = tests/bench/viewer_bench.c \
	tests/bench/viewer_rig.c tests/bench/viewer_rig.h
tests_bench_viewer_bench_LDADD = $(LDADD) $(NANOMSG_LIBS) -lutil
endif
