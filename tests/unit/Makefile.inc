
if VIEWER
test_programs += tests/unit/json_test
endif
