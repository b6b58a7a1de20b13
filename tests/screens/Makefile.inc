check_LTLIBRARIES += tests/screens/libscreens.la
tests_screens_libscreens_la_SOURCES = \
	tests/screens/game.c tests/screens/game.h \
	tests/screens/screen.c tests/screens/screen.h
tests_screens_libscreens_la_CPPFLAGS = $(AM_CPPFLAGS) $(CURSES_CFLAGS)
screens_ldadd = tests/screens/libscreens.la $(LDADD)

test_programs += \
	tests/screens/findings_test tests/screens/functions_test tests/screens/header_test \
	tests/screens/keys_test tests/screens/loops_test tests/screens/outline_test \
	tests/screens/pictures_test tests/screens/processes_test tests/screens/scopes_test \
	tests/screens/slow_frames_test tests/screens/terminal_test tests/screens/time_test \
	tests/screens/timeline_test
tests_screens_findings_test_LDADD = $(screens_ldadd)
tests_screens_functions_test_LDADD = $(screens_ldadd)
tests_screens_header_test_LDADD = $(screens_ldadd)
tests_screens_keys_test_LDADD = $(screens_ldadd)
tests_screens_loops_test_LDADD = $(screens_ldadd)
tests_screens_outline_test_LDADD = $(screens_ldadd)
tests_screens_pictures_test_LDADD = $(screens_ldadd)
tests_screens_processes_test_LDADD = $(screens_ldadd)
tests_screens_scopes_test_LDADD = $(screens_ldadd)
tests_screens_slow_frames_test_LDADD = $(screens_ldadd)
tests_screens_terminal_test_LDADD = $(screens_ldadd)
tests_screens_time_test_LDADD = $(screens_ldadd)
tests_screens_timeline_test_LDADD = $(screens_ldadd)
tests_screens_terminal_test_CPPFLAGS = $(AM_CPPFLAGS) $(CURSES_CFLAGS)
