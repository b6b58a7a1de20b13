/* A program that links NNG, which has functions with nanomsg's names. */
#include "tests/host/scenario.h"

#include <nng/nng.h>
#include <nng/protocol/pair0/pair.h>

/* NNG aborts in a child whose parent has used it, so this parent must not seem to have. */
SCENARIO(uses_nng_in_a_child)
{
    int first_free = dup(STDERR_FILENO);
    close(first_free);
    start_profiling();
    work(100);
    await_tick();
    CHECK(dup(STDERR_FILENO) == first_free);
    pid_t child = fork();
    nng_socket socket;
    if (child == 0)
        _exit(nng_pair0_open(&socket));
    await_child(child);
}
