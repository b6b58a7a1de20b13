# Fragments add compiled tests to test_programs, scripts to test_scripts, and whatever
# `make bench` runs to benchmarks.
test_programs =
test_scripts =
benchmarks =

# What a test or benchmark links unless it says otherwise.
LDADD = tests/support/libsupport.la protocol/libprotocol.la $(CMOCKA_LIBS)
if VIEWER
LDADD += viewer/libviewer.la
endif

include tests/support/Makefile.inc
include tests/unit/Makefile.inc
include tests/library/Makefile.inc
include tests/e2e/Makefile.inc
include tests/host/Makefile.inc
include tests/tracy/Makefile.inc
include tests/bench/Makefile.inc
include tests/install/Makefile.inc
if VIEWER
include tests/preload/Makefile.inc
include tests/screens/Makefile.inc
include tests/fuzz/Makefile.inc
endif

EXTRA_DIST += tests/run.sh $(test_scripts)
TEST_EXTENSIONS = .sh
AM_TESTS_ENVIRONMENT = export SOURCE_DIR="$$(cd '$(top_srcdir)' && pwd)" \
	BUILD_DIR='$(abs_top_builddir)' CC='$(CC)' CXX='$(CXX)' CFLAGS='$(CFLAGS)';

if CMOCKA
check_PROGRAMS += $(test_programs)
TESTS = $(test_programs) $(test_scripts)
else
check-local:
	@echo 'make check needs cmocka: install libcmocka-dev and configure again' >&2; exit 1
endif

# `make bench BENCH=scope` runs only the benchmarks whose name holds that word.
.PHONY: bench
bench: all $(benchmarks)
	@lscpu | sed -n 's/^\(Model name\|CPU family\|Model\|CPU(s)\): */\1: /p'
	@$(AM_TESTS_ENVIRONMENT) for program in $(benchmarks); do \
		case $$program in *.sh) folder=$(srcdir);; *) folder=.;; esac; \
		case $$program in *'$(BENCH)'*) $$folder/$$program || exit; esac; \
	done

clean-local:
	rm -rf tests/tmp tests/packages
