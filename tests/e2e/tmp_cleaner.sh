#!/usr/bin/env bash
# The default folder outlasts systemd's cleaning of /tmp, so that a container can have it mounted.
# shellcheck source=tests/e2e/remote_lib.sh
source "$SOURCE_DIR/tests/e2e/remote_lib.sh"

tmpfiles=$("$SOURCE_DIR/tests/e2e/unpack.sh" systemd-standalone-tmpfiles)/bin/systemd-tmpfiles
[[ -x $tmpfiles ]] || tmpfiles=${tmpfiles%/bin/*}/usr/bin/systemd-tmpfiles
isolate

# This test gets a /tmp of its own. The build may lie under the real one, and so goes by descriptor.
exec 5<"$BUILD_DIR/profview" 6<"$tmpfiles"
mkdir tmp
mount --bind tmp /tmp
mkdir -m 700 /tmp/libprof-0 /tmp/empty

env -u PROF_DIR /dev/fd/5 report --for 0.1 2>report.log
expect_text report.log 'no profiled program found in local (/tmp/libprof-0'
echo 'd /tmp - - - 0' | /dev/fd/6 --clean -
[[ ! -e /tmp/empty ]] || fail 'nothing was cleaned'
[[ -d /tmp/libprof-0 ]] || fail 'the folder was removed'
umount --lazy /tmp
