EXTRA_DIST += tests/e2e/lib.sh
EXTRA_DIST += tests/e2e/unpack.sh
test_scripts += tests/e2e/imports.sh
