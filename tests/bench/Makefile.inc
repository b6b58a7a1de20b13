
if VIEWER
EXTRA_PROGRAMS += tests/bench/report_bench
benchmarks += tests/bench/report_bench
endif

if VIEWER
EXTRA_PROGRAMS += tests/bench/history_bench
benchmarks += tests/bench/history_bench
EXTRA_PROGRAMS += tests/bench/receive_bench
benchmarks += tests/bench/receive_bench
endif

EXTRA_PROGRAMS += tests/bench/gc_bench
benchmarks += tests/bench/gc_bench
tests_bench_gc_bench_LDADD = examples/server/libgc.la libprof/libprof.la tests/support/libsupport.la

if VIEWER
EXTRA_PROGRAMS += tests/bench/viewer_bench
benchmarks += tests/bench/viewer_bench
tests_bench_viewer_bench_SOURCES = tests/bench/viewer_bench.c \
	tests/bench/viewer_rig.c tests/bench/viewer_rig.h
tests_bench_viewer_bench_LDADD = $(LDADD) $(NANOMSG_LIBS) -lutil
endif
