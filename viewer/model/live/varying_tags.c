/* The tags whose value changes all the time. */
#include "viewer/model/live/varying_tags.h"

#include "viewer/base/or_die.h"

#include <sys/param.h>

static const uint64_t varying_within_ns = 5250000000;

/* A key varies if several of its values have gained frames in two windows in a row. In one window
 * alone, it has only changed. */
struct tag_scan {
    struct map frames; /* by situation */
    struct map mixed;  /* the keys with several such values in the window before */
    struct map *varying;
    bool started;
};

static void scan_summary(void *context, const struct summary *summary)
{
    struct tag_scan *scan = context;
    struct map first_value = {0}, mixed = {0};
    ARRAY_FOR_EACH (situation, &summary->situations) {
        const struct summary_tag *tag = &summary->tags.items[situation->tag];
        uint64_t key = hash_text(0, tag->key), value = hash_text(key, tag->value);
        uint64_t id = hash_text(value, summary->threads.items[situation->thread].name);
        const uint64_t *before = map_find(&scan->frames, id);
        bool gained = scan->started && situation->frames > (before ? *before : 0);
        or_die(map_put(&scan->frames, id, situation->frames));
        const uint64_t *first = map_find(&first_value, key);
        if (gained && !first) {
            or_die(map_put(&first_value, key, value));
        } else if (gained && *first != value) {
            or_die(map_put(&mixed, key, 0));
            if (map_find(&scan->mixed, key))
                or_die(map_put(scan->varying, key, 0));
        }
    }
    scan->started = true;
    map_free(&first_value);
    map_free(&scan->mixed);
    scan->mixed = mixed;
}

void varying_tags_find(struct map *keys, const struct playback *playback,
                       const struct process_view *process)
{
    struct tag_scan scan = {.varying = keys};
    playback_replay(playback, process, process->time - MIN(process->time, varying_within_ns),
                    2 * varying_within_ns / (SUMMARY_PERIOD_MS * 1000000ULL), scan_summary, &scan);
    map_free(&scan.frames);
    map_free(&scan.mixed);
}
