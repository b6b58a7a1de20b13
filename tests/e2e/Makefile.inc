EXTRA_DIST += tests/e2e/lib.sh
test_scripts += tests/e2e/imports.sh
