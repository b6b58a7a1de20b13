/* fake_fleet PROGRAMS WINDOWS SCOPES: prints a recording of that many imaginary programs, named
 * fake and with pids from 1, each of which ends in its last window. */
#include "tests/support/fake_program.h"

#include <stdio.h>

static void print_program(uint32_t pid, long windows, long scopes)
{
    struct fake_program *program = fake_start("fake", pid);
    for (long window = 1; window <= windows; window++) {
        for (long scope = 0; scope < scopes; scope++) {
            char path[32];
            snprintf(path, sizeof path, "/Scope %ld", scope);
            fake_calls(program, "main", path, 30, 0.001, 0.001);
        }
        fake_frames(program, "main", 30, 16, 16);
        fake_summary(program)->last = window == windows;
        puts(fake_publish(program));
    }
    fake_free(program);
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return EXIT_FAILURE;
    for (uint32_t pid = 1; pid <= strtoul(argv[1], NULL, 10); pid++)
        print_program(pid, strtol(argv[2], NULL, 10), strtol(argv[3], NULL, 10));
    return EXIT_SUCCESS;
}
