
if VIEWER
EXTRA_PROGRAMS += tests/bench/report_bench
benchmarks += tests/bench/report_bench
endif
