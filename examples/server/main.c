/* A headless game server at a fixed tick rate, whose objects live in a generational collector.
 * With --no-card-table it lags about once a second; docs/hunt.md finds out why. */
#include "examples/loop.h"
#include "examples/server/world.h"

#include <err.h>
#include <getopt.h>
#include <inttypes.h>
#include <prof.h>
#include <stdlib.h>

#define MB ((size_t)1 << 20)

enum {
    TICKS_PER_SECOND = 60,
    MOST_MB = 65536,
};

static const char usage[] =
    "Usage: server [OPTION...]\n"
    "  --no-card-table  scan the whole old heap at every young collection\n"
    "  --ticks N        end after N ticks, of 60 a second (default: at Ctrl-C)\n"
    "  --map-mb N       size of the map, which fills the old heap (default: 256)\n"
    "  --heap-mb N      size of the heap (default: twice the map, and 32 more)\n";

struct settings {
    struct gc_options gc;
    size_t map_bytes;
    uint64_t ticks;
};

static struct settings settings_parse(int argc, char **argv)
{
    static const struct option options[] = {
        {"no-card-table", no_argument, NULL, 'n'}, {"ticks", required_argument, NULL, 't'},
        {"map-mb", required_argument, NULL, 'm'},  {"heap-mb", required_argument, NULL, 'H'},
        {"help", no_argument, NULL, 'h'},          {0},
    };
    struct settings settings = {.gc.gen0_bytes = 2 * MB, .map_bytes = 256 * MB};
    for (int option; (option = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
        switch (option) {
        case 'n':
            settings.gc.no_card_table = true;
            break;
        case 't':
            settings.ticks = option_count("--ticks", optarg, UINT32_MAX);
            break;
        case 'm':
            settings.map_bytes = option_count("--map-mb", optarg, MOST_MB) * MB;
            break;
        case 'H':
            settings.gc.heap_bytes = option_count("--heap-mb", optarg, MOST_MB) * MB;
            break;
        case 'h':
            fputs(usage, stdout);
            exit(0);
        default:
            exit(2);
        }
    }
    if (optind < argc)
        errx(2, "unexpected argument '%s': see --help", argv[optind]);
    if (!settings.gc.heap_bytes)
        settings.gc.heap_bytes = 2 * settings.map_bytes + 32 * MB;
    return settings;
}

static void print_outcome(const struct loop *loop, const struct world *world)
{
    struct gc_stats stats = gc_stats(world->heap);
    printf("%" PRIu64 " ticks, %" PRIu64 " late\n", loop->turns, loop->late_turns);
    printf("collections: %" PRIu64 " of generation 0, %" PRIu64 " of 1, %" PRIu64 " full\n",
           stats.collections[GC_GEN0], stats.collections[GC_GEN1], stats.collections[GC_GEN2]);
    printf("checksum: %016" PRIx64 "\n", world->checksum);
}

int main(int argc, char **argv)
{
    struct settings settings = settings_parse(argc, argv);
    struct gc_heap *heap = gc_create(settings.gc);
    if (!heap)
        errx(2, "no memory for a heap of %zu MB", settings.gc.heap_bytes / MB);
    prof_tag("cards", settings.gc.no_card_table ? "off" : "on");

    struct world world;
    world_load(&world, heap, settings.map_bytes);

    struct loop loop = loop_start(TICKS_PER_SECOND, settings.ticks);
    for (prof_frame(); loop_is_running(&loop); prof_frame()) {
        world_tick(&world);
        PROF_IDLE("Sleep");
        loop_wait(&loop);
    }

    print_outcome(&loop, &world);
    gc_destroy(heap);
    return 0;
}
