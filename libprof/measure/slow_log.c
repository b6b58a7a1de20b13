/* The latest and the worst slow frames. */
#include "libprof/measure/slow_log.h"

static int64_t excess_of(struct blame blame)
{
    return (int64_t)(blame.self - blame.usual);
}

void blames_offer(struct blames *blames, struct blame blame)
{
    size_t at = blames->count;
    blames->count += blames->count < BLAMES_KEPT;
    for (; at && excess_of(blames->items[at - 1]) < excess_of(blame); at--)
        if (at < BLAMES_KEPT)
            blames->items[at] = blames->items[at - 1];
    if (at < BLAMES_KEPT)
        blames->items[at] = blame;
}

void slow_log_offer(struct slow_log *log, const struct slow_frame *frame)
{
    struct slow_frame *frames = log->frames;
    size_t at = log->count;
    while (at && frames[at - 1].id > frame->id)
        at--;
    if (at && frames[at - 1].id == frame->id)
        return;
    memmove(frames + at + 1, frames + at, (log->count++ - at) * sizeof *frames);
    frames[at] = *frame;
    if (log->count <= SLOW_KEPT)
        return;

    /* The mildest of those that are not among the latest has sixteen worse ones beside it. */
    size_t mildest = 0;
    for (size_t i = 1; i < log->count - SLOW_LATEST; i++)
        if (frames[i].work < frames[mildest].work)
            mildest = i;
    memmove(frames + mildest, frames + mildest + 1, (--log->count - mildest) * sizeof *frames);
}
