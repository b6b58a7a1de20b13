/* Copies slow frames' details from one summary of a run to another. */
#include "viewer/model/slow_details.h"

#include "protocol/containers/map.h"
#include "viewer/base/or_die.h"

/* The items alone, and with no room to spare, since the viewer keeps hundreds of summaries. */
#define COPY_ITEMS(to, from)                                                       \
    ((to)->items = duplicate((from)->items, (from)->count, sizeof *(from)->items), \
     (to)->capacity = (to)->count = (from)->count)

static void *duplicate(const void *items, size_t count, size_t item_size)
{
    return count ? memcpy(or_die(heap_resize(NULL, count, item_size)), items, count * item_size)
                 : NULL;
}

static void keep(struct summary *summary, const char **string)
{
    *string = or_die(summary_keep(summary, *string));
}

static void copy_detail(struct summary *summary, struct summary_detail *to,
                        const struct summary_detail *from)
{
    array_free(&to->notes);
    array_free(&to->gauges);
    array_free(&to->names);
    array_free(&to->lanes);
    array_free(&to->functions);
    COPY_ITEMS(&to->notes, &from->notes);
    COPY_ITEMS(&to->gauges, &from->gauges);
    COPY_ITEMS(&to->names, &from->names);
    COPY_ITEMS(&to->lanes, &from->lanes);
    COPY_ITEMS(&to->functions, &from->functions);
    ARRAY_FOR_EACH (note, &to->notes)
        keep(summary, note);
    ARRAY_FOR_EACH (gauge, &to->gauges)
        keep(summary, &gauge->name);
    ARRAY_FOR_EACH (name, &to->names)
        keep(summary, name);
    ARRAY_FOR_EACH (lane, &to->lanes) {
        const struct summary_lane original = *lane;
        keep(summary, &lane->name);
        COPY_ITEMS(&lane->calls, &original.calls);
    }
}

void slow_details_fill(struct summary *summary, const struct summary *other)
{
    /* Far above what the library can cause; but a file could bring new details without end. */
    if (summary_bytes(summary) + summary_bytes(other) > 32UL * SUMMARY_MAX_BYTES)
        return;
    struct map index_of_id = {0};
    for (size_t i = 0; i < other->slow_frames.count; i++)
        if (other->slow_frames.items[i].detail.lanes.count)
            or_die(map_put(&index_of_id, other->slow_frames.items[i].id, i));
    ARRAY_FOR_EACH (frame, &summary->slow_frames) {
        const uint64_t *index = map_find(&index_of_id, frame->id);
        if (index && !frame->detail.lanes.count)
            copy_detail(summary, &frame->detail, &other->slow_frames.items[*index].detail);
        map_remove(&index_of_id, frame->id); /* a repeated id must not multiply a detail */
    }
    map_free(&index_of_id);
}
