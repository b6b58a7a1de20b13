#!/usr/bin/env bash
# profview run becomes the program, says why if it cannot, and sees through a launcher.

# shellcheck source=tests/preload/lib.sh
source "$SOURCE_DIR/tests/preload/lib.sh"

build servers servers.c
refused 'give the program' profview run
refused "no program 'absent' in PATH" profview run absent
refused 'write ./servers' profview run servers
refused 'Is a directory' profview run /
refused 'cannot write absent/run.jsonl: No such file' profview run --output absent/run.jsonl ./servers

cp servers foreign
printf '\363' | dd of=foreign bs=1 seek=18 conv=notrunc status=none # RISC-V
refused 'another architecture' profview run ./foreign

echo 'int main(void) { return 0; }' >empty.c
$CC -static -o static empty.c
refused 'statically linked' profview run ./static

cp servers privileged
if chown 1 privileged 2>/dev/null && chmod u+s privileged; then
    findmnt -no OPTIONS -T . | grep -q nosuid || refused set-user-ID profview run ./privileged
elif [[ -u /bin/su ]]; then
    refused set-user-ID profview run /bin/su --version
fi

# The rest starts the system's programs, which could not load a sanitizer's runtime this late.
[[ $CFLAGS != *-fsanitize=* ]] || exit 0

# shellcheck disable=SC2016 # for the inner shell
show='echo "$$ $PROF_SAMPLE $LD_PRELOAD $*"; exit 7'
start profview run sh -c "$show" name --help -- '' >shown
status=0
wait "$pid" || status=$?
((status == 7)) || fail "the status is $status"
grep -qx "$pid 1 /.*/preload.so:.* --help -- " shown || fail "$(cat shown)"
PROF_SAMPLE=0 LD_PRELOAD=libm.so.6 expect_exit 7 '' profview run -- sh -c "$show"
expect_text out ' 0 libm.so.6:/'

# Behind a launcher it still runs, as the launcher's child or in its place, and the viewer says why
# it is not there.
printf '#include <unistd.h>\nint main(void) { return (int)read(0, &(char){0}, 1); }\n' >waits.c
$CC -static -o waits waits.c
says_why() {
    profview report --for 0.1 >out 2>said &&
        grep -q "^waits (pid [0-9]*) was started under 'profview run', but is statically linked" said
}
for script in './waits; exit' 'exec ./waits'; do
    { eventually says_why || touch unsaid; } | profview run bash -c "$script"
    [[ ! -e unsaid ]] || fail "$script: $(cat said)"
done

# The helpers sleep, poll and outlast the first summary. The program has no loop, and is a child.
cat >launcher <<'SH'
#!/bin/bash
here=$(dirname "$0" | sed 's/$/\//')
sleep 1.2
bash -c 'for _ in 1 2; do read -rt 0.03 < <(sleep 0.1); done'
cd /tmp && cd "$OLDPWD" && "$here"servers computes
exit
SH
chmod +x launcher
profile launched ./launcher
await launched.jsonl '"servers"'
touch seen
finish
expect_run launched '.name == "servers" and .state == "exited"'

# A helper may have an event loop too, so that of a child counts only once it has lasted.
profile late sh -c './servers lags_in_sleep; exit'
finish
expect_run late '.name == "servers" and all(frames[]; . < 100)'
