EXTRA_DIST += tests/e2e/lib.sh
