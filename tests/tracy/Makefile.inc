EXTRA_DIST += tests/tracy/engine.cpp tests/tracy/library.c
if VIEWER
test_scripts += tests/tracy/macros.sh
endif
