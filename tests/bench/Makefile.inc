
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
