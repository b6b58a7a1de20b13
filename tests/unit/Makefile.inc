test_programs += \
	tests/unit/address_test \
	tests/unit/codec_test \
	tests/unit/figures_test \
	tests/unit/functions_test \
	tests/unit/gc_test \
	tests/unit/loops_test \
	tests/unit/number_test \
	tests/unit/rows_test \
	tests/unit/schema_test
tests_unit_gc_test_LDADD = examples/server/libgc.la libprof/libprof.la $(CMOCKA_LIBS)

if VIEWER
test_programs += \
	tests/unit/alerts_test \
	tests/unit/change_test \
	tests/unit/comparison_test \
	tests/unit/connections_test \
	tests/unit/diff_rows_test \
	tests/unit/drift_test \
	tests/unit/flame_test tests/unit/fleet_test \
	tests/unit/json_test \
	tests/unit/latency_test \
	tests/unit/lateness_test \
	tests/unit/machine_test \
	tests/unit/merge_test \
	tests/unit/metrics_test \
	tests/unit/min_call_test \
	tests/unit/datetime_test \
	tests/unit/part_test \
	tests/unit/playback_test \
	tests/unit/plot_test \
	tests/unit/ranking_test \
	tests/unit/run_age_test \
	tests/unit/run_group_test \
	tests/unit/server_gate_test \
	tests/unit/shift_finder_test \
	tests/unit/shift_search_test \
	tests/unit/sources_test \
	tests/unit/split_test \
	tests/unit/splitter_test \
	tests/unit/timeline_test
EXTRA_DIST += tests/unit/comparison_rig.h
tests_unit_run_age_test_CPPFLAGS = $(AM_CPPFLAGS) $(SQLITE_CFLAGS)
endif
