AC_INIT([libprof], [0.1.0])
AC_CONFIG_SRCDIR([libprof/prof.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([build-aux])
AS_CASE([`pwd`], [*[[\ ,:]]*],
  [AC_MSG_ERROR([libtool cannot build in a folder whose path holds a space, comma or colon: $PWD])])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_PROG_CXX
AM_PROG_AR
AC_CHECK_TOOL([OBJCOPY], [objcopy])
dnl The static library is made by a rule of its own: see libprof/Makefile.inc.
LT_INIT([disable-static])

m4_ifndef([PKG_PROG_PKG_CONFIG], [m4_fatal([pkg-config is missing: install pkg-config])])
PKG_PROG_PKG_CONFIG
PKG_INSTALLDIR

dnl PROF_REQUIRE(PREFIX, MODULE, VERSION, DEBIAN-PACKAGE, [HINT])
AC_DEFUN([PROF_REQUIRE], [PKG_CHECK_MODULES([$1], [$2 >= $3], [],
  [AC_MSG_ERROR([$2 $3 or later is missing: install $4$5])])])

AC_ARG_ENABLE([viewer],
  [AS_HELP_STRING([--disable-viewer], [build the library alone, without profview])],
  [], [enable_viewer=yes])
AC_ARG_ENABLE([werror],
  [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])

dnl The versions that brought a stable nanomsg, cJSON_ParseWithLength, the mouse wheel's
dnl BUTTON5_PRESSED, generated columns and enum MHD_Result.
PROF_REQUIRE([NANOMSG], [nanomsg], [1.0], [libnanomsg-dev])
PROF_REQUIRE([LIBDW], [libdw], [0.170], [libdw-dev])
PROF_REQUIRE([CJSON], [libcjson], [1.7.13], [libcjson-dev])

dnl PROF_SONAME(PREFIX, FUNCTION): libprof loads a private copy of this library by that name.
AC_DEFUN([PROF_SONAME], [
  AC_MSG_CHECKING([which shared library has $2])
  soname=
  saved_libs=$LIBS
  LIBS="$$1_LIBS $LIBS"
  AC_LINK_IFELSE([AC_LANG_CALL([], [$2])],
    [soname=`$OBJDUMP -p conftest$EXEEXT | $AWK '/NEEDED.*m4_tolower([$1])/ { print $NF }'`])
  LIBS=$saved_libs
  AS_IF([test -z "$soname"], [AC_MSG_ERROR([none: libprof needs it as a shared library])])
  AC_MSG_RESULT([$soname])
  AC_DEFINE_UNQUOTED([$1_SONAME], ["$soname"])
])
PROF_SONAME([NANOMSG], [nn_socket])
PROF_SONAME([CJSON], [cJSON_PrintPreallocated])

AS_IF([test "$enable_viewer" = yes], [
  PROF_REQUIRE([CURSES], [ncursesw], [6.0], [libncurses-dev], [, or pass --disable-viewer])
  PROF_REQUIRE([SQLITE], [sqlite3], [3.31], [libsqlite3-dev], [, or pass --disable-viewer])
  PROF_REQUIRE([HTTPD], [libmicrohttpd], [0.9.71], [libmicrohttpd-dev],
    [, or pass --disable-viewer])
])
PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes], [have_cmocka=no])
PKG_CHECK_MODULES([LUA], [lua5.4], [AC_DEFINE([HAVE_LUA])], [:])
AC_CHECK_LIB([nng], [nng_pair0_open], [have_nng=yes])

AM_CONDITIONAL([LUA], [test -n "$LUA_LIBS"])
AM_CONDITIONAL([NNG], [test "$have_nng" = yes])
AM_CONDITIONAL([VIEWER], [test "$enable_viewer" = yes])
AM_CONDITIONAL([CMOCKA], [test "$have_cmocka" = yes])

WARNINGS="-Wall -Wextra -Wshadow -Wformat=2 -Wundef -Wvla -Wwrite-strings -Wpointer-arith"
WARNINGS="$WARNINGS -Wstrict-prototypes -Wmissing-prototypes"
AS_IF([test "$enable_werror" = yes], [WARNINGS="$WARNINGS -Werror"])
AC_SUBST([WARNINGS])

AC_CONFIG_FILES([Makefile libprof.pc:libprof/libprof.pc.in libprof-tracy.pc:tracy/libprof-tracy.pc.in])
AC_OUTPUT
