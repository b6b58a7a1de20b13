/* What takes a process's last several summaries to tell. */
#include "viewer/model/live/lately.h"

#include "viewer/base/or_die.h"
#include "viewer/model/live/merge.h"

#include <math.h>
#include <sys/param.h>

static const uint64_t varying_within_ns = 5250000000;

struct joiner {
    struct latest_frames *frames;
    uint64_t thread_key, last_number;
};

/* `back` frames have ended since the thread's last one. */
static void join_frames(struct latest_frames *frames, const struct summary_thread *thread,
                        size_t back)
{
    double work_ns[SINGLES_MOST], length_ns[SINGLES_MOST];
    size_t count = singles_unpack(thread->latest_work, work_ns);
    bool has_lengths = singles_unpack(thread->latest_length, length_ns) == count;
    for (; count && back < LATEST_FRAMES; back++) {
        count--;
        frames->work_ms[LATEST_FRAMES - 1 - back] = work_ns[count] / 1e6;
        frames->length_ms[LATEST_FRAMES - 1 - back] =
            (has_lengths ? length_ns : work_ns)[count] / 1e6;
        frames->known = MAX(frames->known, back + 1);
    }
}

static void join_summary(void *context, const struct summary *summary)
{
    const struct joiner *joiner = context;
    ARRAY_FOR_EACH (thread, &summary->threads) {
        uint64_t back = joiner->last_number - thread->frames[SPAN_RUN].work.count;
        if (back < LATEST_FRAMES && thread->latest_work &&
            merge_thread_key(thread) == joiner->thread_key)
            join_frames(joiner->frames, thread, back);
    }
}

void latest_frames_read(struct latest_frames *frames, const struct playback *playback,
                        const struct process_view *process, uint32_t thread)
{
    frames->known = 0;
    for (size_t i = 0; i < LATEST_FRAMES; i++)
        frames->work_ms[i] = frames->length_ms[i] = NAN;
    if (thread == NO_INDEX || process->summary->threads.items[thread].members > 1)
        return;
    const struct summary_thread *loop = &process->summary->threads.items[thread];
    struct joiner joiner = {frames, merge_thread_key(loop), loop->frames[SPAN_RUN].work.count};
    playback_replay(playback, process, 0, SIZE_MAX, join_summary, &joiner);
}

/* A key varies if several of its values have gained frames in two windows in a row. In one window
 * alone, it has only changed. */
struct tag_watch {
    struct map frames; /* by situation */
    struct map mixed;  /* the keys of which that was so in the window before */
    struct map *varying;
    bool started;
};

static void watch_summary(void *context, const struct summary *summary)
{
    struct tag_watch *watch = context;
    struct map first_value = {0}, mixed = {0};
    ARRAY_FOR_EACH (situation, &summary->situations) {
        const struct summary_tag *tag = &summary->tags.items[situation->tag];
        uint64_t key = hash_text(0, tag->key), value = hash_text(key, tag->value);
        uint64_t id = hash_text(value, summary->threads.items[situation->thread].name);
        const uint64_t *before = map_find(&watch->frames, id);
        bool gained = watch->started && situation->frames > (before ? *before : 0);
        or_die(map_put(&watch->frames, id, situation->frames));
        const uint64_t *first = map_find(&first_value, key);
        if (gained && !first) {
            or_die(map_put(&first_value, key, value));
        } else if (gained && *first != value) {
            or_die(map_put(&mixed, key, 0));
            if (map_find(&watch->mixed, key))
                or_die(map_put(watch->varying, key, 0));
        }
    }
    watch->started = true;
    map_free(&first_value);
    map_free(&watch->mixed);
    watch->mixed = mixed;
}

void varying_tags_find(struct map *keys, const struct playback *playback,
                       const struct process_view *process)
{
    struct tag_watch watch = {.varying = keys};
    playback_replay(playback, process, process->time - MIN(process->time, varying_within_ns),
                    2 * varying_within_ns / (SUMMARY_PERIOD_MS * 1000000ULL), watch_summary,
                    &watch);
    map_free(&watch.frames);
    map_free(&watch.mixed);
}
