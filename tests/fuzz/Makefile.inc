# Built by run.sh, which configures with clang and the instrumentation that libFuzzer needs.
EXTRA_DIST += tests/fuzz/run.sh
EXTRA_PROGRAMS += tests/fuzz/summary_fuzz
tests_fuzz_summary_fuzz_LDFLAGS = -fsanitize=fuzzer
