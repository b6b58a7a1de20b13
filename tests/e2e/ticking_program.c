/* A real profiled program for the recorder's tests. Its argument is how many frames of about 5 ms
 * to run, or 0 for ever; every hundredth is slow. */
#include <prof.h>

#include <stdlib.h>
#include <unistd.h>

static void step(long frame)
{
    PROF_SCOPE("/Step");
    usleep(1000);
    if (frame % 100 == 0) {
        PROF_SCOPE("Save");
        usleep(60000);
    }
}

int main(int argc, char **argv)
{
    long frames = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
    prof_tag("map", "desert");
    prof_frame();
    for (long frame = 1; !frames || frame <= frames; frame++) {
        step(frame);
        PROF_GAUGE("/Players", frame);
        PROF_BEGIN_IDLE("/Wait");
        usleep(4000);
        PROF_END();
        prof_frame();
    }
    return 0;
}
