EXTRA_DIST += tests/e2e/lib.sh
EXTRA_DIST += tests/e2e/unpack.sh
test_scripts += tests/e2e/imports.sh

if VIEWER
check_PROGRAMS += tests/e2e/sample_recording
test_scripts += tests/e2e/report.sh tests/e2e/report_readers.sh tests/e2e/prometheus.sh
endif
