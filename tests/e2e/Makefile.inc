EXTRA_DIST += tests/e2e/lib.sh tests/e2e/remote_lib.sh tests/e2e/tmux.conf tests/e2e/unpack.sh
test_scripts += tests/e2e/examples.sh tests/e2e/imports.sh tests/e2e/abi.sh

if VIEWER
EXTRA_DIST += \
	tests/e2e/browser.html \
	tests/e2e/browser.sh \
	tests/e2e/history_lib.sh \
	tests/e2e/ssh_lib.sh \
	tests/fixtures/database-1.sql \
	tests/fixtures/database-2.sql \
	tests/fixtures/recording-1.jsonl
test_scripts += \
	tests/e2e/command_line.sh \
	tests/e2e/completion.sh \
	tests/e2e/diff.sh \
	tests/e2e/files.sh \
	tests/e2e/history.sh \
	tests/e2e/history_functions.sh \
	tests/e2e/history_servers.sh \
	tests/e2e/hunt.sh \
	tests/e2e/docs.sh \
	tests/e2e/lag.sh \
	tests/e2e/local.sh \
	tests/e2e/local_faults.sh \
	tests/e2e/long_run.sh \
	tests/e2e/manual.sh \
	tests/e2e/partition.sh \
	tests/e2e/parts.sh \
	tests/e2e/prometheus.sh \
	tests/e2e/recipes.sh \
	tests/e2e/record.sh \
	tests/e2e/record_clocks.sh \
	tests/e2e/record_faults.sh \
	tests/e2e/record_live.sh \
	tests/e2e/report.sh \
	tests/e2e/report_functions.sh \
	tests/e2e/report_html.sh \
	tests/e2e/report_readers.sh \
	tests/e2e/report_threads.sh \
	tests/e2e/slow_link.sh \
	tests/e2e/slow_reader.sh \
	tests/e2e/sample_request.sh \
	tests/e2e/ssh.sh \
	tests/e2e/ssh_settings.sh \
	tests/e2e/stored_formats.sh \
	tests/e2e/tcp.sh \
	tests/e2e/tmp_cleaner.sh \
	tests/e2e/unseen.sh \
	tests/e2e/viewer.sh
check_PROGRAMS += \
	tests/e2e/daemon \
	tests/e2e/fake_fleet \
	tests/e2e/laggard \
	tests/e2e/manual_tables \
	tests/e2e/play_game \
	tests/e2e/play_server \
	tests/e2e/sample_recording \
	tests/e2e/sample_server \
	tests/e2e/sample_stacks \
	tests/e2e/short_publishers \
	tests/e2e/slow_link \
	tests/e2e/ticking_program
tests_e2e_ticking_program_LDADD = libprof/libprof.la
tests_e2e_ticking_program_LDFLAGS = -no-install
tests_e2e_daemon_LDADD = libprof/libprof.la
tests_e2e_daemon_LDFLAGS = -no-install
tests_e2e_laggard_LDADD = libprof/libprof.la
tests_e2e_laggard_LDFLAGS = -no-install
endif
