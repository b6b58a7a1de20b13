#!/usr/bin/env bash
# Wrong command lines get one clear line and status 2.
# shellcheck source=tests/e2e/lib.sh
source "$SOURCE_DIR/tests/e2e/lib.sh"

refused "'reprot' is neither a command nor a file" profview reprot
refused "unknown option '--fast'" profview relay --fast
refused "unknown option '-x'" profview relay -x
refused "unknown option '--\\x1b[2J'" profview relay $'--\e[2J'
refused '--serve needs a value' profview relay --serve
refused '--help takes no value' profview relay --help=me
refused "--pid takes a process id, not '12x'" profview relay --pid 12x
refused '--name can be given only once' profview relay --name a --name b
refused '--to can be given only once' profview relay --to 1 --to 2
refused '--remote-command can be given only once' profview relay --remote-command{=a,=b}
refused 'not both' profview relay --serve 1 --to 2
refused 'not a TCP address' profview relay --serve example
refused 'not a TCP address' profview relay --listen :65536
refused 'not a TCP address' profview relay tcp://::1:7600
refused 'port 0' profview relay --to :0
refused 'cannot write .: Is a directory' profview run --output . sample_recording
for source in http://localhost localhost:7600 game@localhost; do
    refused 'write ssh://[USER@]HOST or tcp://HOST:PORT' profview relay "$source"
done

profview relay file --help >help.txt
expect_text help.txt 'Usage: profview relay [OPTION...] [SOURCE...]'
expect_text help.txt '--remote-command CMD'
profview relay --version | grep -qx 'profview [0-9.]*' || fail 'no version'

fake_fleet 1 1 1 >./--odd
profview relay -- --odd | cmp - ./--odd
refused 'No space left on device' bash -c 'profview relay --help >/dev/full'
refused 'No space left on device' bash -c 'profview relay ./--odd >/dev/full'
