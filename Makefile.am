# One fragment per folder adds to the lists that start here.

ACLOCAL_AMFLAGS = -I build-aux
AM_CPPFLAGS = -D_GNU_SOURCE -I$(top_srcdir) -I$(top_srcdir)/libprof \
	$(NANOMSG_CFLAGS) $(CJSON_CFLAGS) $(CMOCKA_CFLAGS)
AM_CFLAGS = -std=gnu11 -pthread $(WARNINGS)
ARFLAGS = cr

bin_PROGRAMS =
noinst_PROGRAMS =
noinst_LTLIBRARIES =
check_PROGRAMS =
check_LTLIBRARIES =
EXTRA_PROGRAMS =
EXTRA_DIST = CHANGELOG.md scripts/setup.sh scripts/packages.txt
CLEANFILES = $(EXTRA_PROGRAMS)

include protocol/Makefile.inc
include libprof/Makefile.inc
include tracy/Makefile.inc
include examples/Makefile.inc
include docs/Makefile.inc
include tests/Makefile.inc
if VIEWER
include preload/Makefile.inc
include viewer/Makefile.inc
endif
