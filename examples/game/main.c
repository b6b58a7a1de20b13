/* A small game without a window: physics and guards on a job system, and a picture, at 60 FPS.
 * Run it, and `profview` in another terminal. */
#include "examples/game/ai.h"
#include "examples/game/jobs.h"
#include "examples/game/physics.h"
#include "examples/game/render.h"
#include "examples/loop.h"

#include <err.h>
#include <getopt.h>
#include <inttypes.h>
#include <prof.h>
#include <stdlib.h>

enum {
    FRAMES_PER_SECOND = 60,
    FRAMES_PER_MAP = 3 * FRAMES_PER_SECOND,
};

static const struct map maps[] = {
    {"forest", 60, 6000},
    {"desert", 180, 60000},
    {"glacier", 220, 9000},
};

static uint64_t parse_frame_limit(int argc, char **argv)
{
    static const struct option options[] = {
        {"frames", required_argument, NULL, 'f'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    uint64_t frames = 0;
    for (int option; (option = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
        switch (option) {
        case 'f':
            frames = option_count("--frames", optarg, UINT32_MAX);
            break;
        case 'h':
            puts("Usage: game [--frames N]\n"
                 "  --frames N  end after N frames, of 60 a second (default: at Ctrl-C)");
            exit(0);
        default:
            exit(2);
        }
    }
    if (optind < argc)
        errx(2, "unexpected argument '%s': see --help", argv[optind]);
    return frames;
}

static void load(void)
{
    PROF_SCOPE("Load");
    physics_start();
    ai_start();
    jobs_start();
}

static void play_frame(uint64_t frame)
{
    const struct map *map = &maps[frame / FRAMES_PER_MAP % (sizeof maps / sizeof *maps)];
    if (frame % FRAMES_PER_MAP == 0)
        prof_tag("map", map->name);
    ai_think(frame);
    physics_step();
    render_frame(map, frame);
}

int main(int argc, char **argv)
{
    uint64_t frames = parse_frame_limit(argc, argv);
    load();

    struct loop loop = loop_start(FRAMES_PER_SECOND, frames);
    for (prof_frame(); loop_is_running(&loop); prof_frame()) {
        play_frame(loop.turns);
        PROF_IDLE("Vsync");
        loop_wait(&loop);
    }

    jobs_stop();
    printf("%" PRIu64 " frames, %" PRIu64 " late\n", loop.turns, loop.late_turns);
    printf("checksum: %08" PRIx32 "\n", render_checksum());
    return 0;
}
