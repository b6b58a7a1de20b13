bin_PROGRAMS += profview
profview_SOURCES = viewer/main.c
profview_LDADD = viewer/libviewer.la

completiondir = $(datadir)/bash-completion/completions
dist_completion_DATA = viewer/profview.bash

# Everything but main.c is one internal library, so that tests can link it.
noinst_LTLIBRARIES += viewer/libviewer.la
viewer_libviewer_la_SOURCES =
viewer_libviewer_la_CPPFLAGS = $(AM_CPPFLAGS) $(CURSES_CFLAGS) $(SQLITE_CFLAGS) $(HTTPD_CFLAGS) \
	-DLIBDIR='"$(libdir)"'
viewer_libviewer_la_LIBADD = protocol/libprotocol.la \
	$(NANOMSG_LIBS) $(CURSES_LIBS) $(SQLITE_LIBS) $(HTTPD_LIBS)

include viewer/base/Makefile.inc
include viewer/chart/Makefile.inc
include viewer/model/Makefile.inc
include viewer/source/Makefile.inc
include viewer/store/Makefile.inc
include viewer/export/Makefile.inc
include viewer/tui/Makefile.inc
include viewer/cmd/Makefile.inc
