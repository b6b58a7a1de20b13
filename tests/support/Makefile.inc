noinst_LTLIBRARIES += tests/support/libsupport.la
tests_support_libsupport_la_SOURCES = \
	tests/support/bench.c tests/support/bench.h \
	tests/support/fake_game.c tests/support/fake_game.h \
	tests/support/fake_program.c tests/support/fake_program.h \
	tests/support/noise.h \
	tests/support/random.h \
	tests/support/unit.h
