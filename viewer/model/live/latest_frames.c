/* A loop's single frames, joined from the summaries that brought them. */
#include "viewer/model/live/latest_frames.h"

#include "viewer/model/live/merge.h"

#include <math.h>
#include <sys/param.h>

static const uint64_t reach_ns = 600 * 1000000000ULL; /* a recording may keep days of summaries */

struct joiner {
    struct latest_frames *frames;
    uint64_t thread_key;
};

static uint64_t last_number(const struct latest_frames *frames)
{
    return frames->count ? frames->items[frames->count - 1].number : 0;
}

/* Drops the oldest, until so many more fit. */
static void make_room(struct latest_frames *frames, size_t more)
{
    size_t dropped = MAX(frames->count + more, LATEST_FRAMES) - LATEST_FRAMES;
    frames->count -= dropped;
    memmove(frames->items, frames->items + dropped, frames->count * sizeof *frames->items);
}

static void join_frames(struct latest_frames *frames, const struct summary_thread *thread)
{
    double work_ns[SINGLES_MOST], length_ns[SINGLES_MOST];
    size_t count = singles_unpack(thread->latest_work, work_ns);
    bool has_lengths = singles_unpack(thread->latest_length, length_ns) == count;
    uint64_t end = thread->frames[SPAN_RUN].work.count;
    uint64_t missing = end - MIN(end, last_number(frames)), added = MIN(count, missing);
    if (!added)
        return;
    make_room(frames, added + 1);
    if (frames->count && added < missing)
        frames->items[frames->count++] = (struct single_frame){end - added + 1, NAN, NAN};
    for (size_t i = count - added; i < count; i++)
        frames->items[frames->count++] = (struct single_frame){
            end - (count - 1 - i), work_ns[i] / 1e6, (has_lengths ? length_ns : work_ns)[i] / 1e6};
}

static void join_summary(void *context, const struct summary *summary)
{
    const struct joiner *joiner = context;
    ARRAY_FOR_EACH (thread, &summary->threads)
        if (thread->latest_work && merge_thread_key(thread) == joiner->thread_key)
            join_frames(joiner->frames, thread);
}

void latest_frames_read(struct latest_frames *frames, const struct playback *playback,
                        const struct process_view *process, uint32_t thread)
{
    frames->count = 0;
    struct joiner joiner = {frames, merge_thread_key(&process->summary->threads.items[thread])};
    playback_replay(playback, process, process->time - MIN(process->time, reach_ns), SIZE_MAX,
                    join_summary, &joiner);
}
