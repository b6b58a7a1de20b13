/* Runs frames until it is ended. With an id, it first becomes that user, as a daemon does. */
#include "libprof/prof.h"

#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    unsigned id = argc > 1 ? (unsigned)strtoul(argv[1], NULL, 10) : 0;
    if (id && (setgid(id) != 0 || setuid(id) != 0))
        return 1;
    for (;;) {
        prof_frame();
        PROF_SCOPE("Tick");
        usleep(10000);
    }
}
