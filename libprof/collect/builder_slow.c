/* Copies the kept slow frames into a summary, and the details of those that are due. */
#include "libprof/collect/builder.h"
#include "libprof/collect/frame_samples.h"
#include "libprof/collect/slow_usual.h"

enum {
    BLAMES_SHOWN = 8,
    NEW_DETAILS_AT_ONCE = 2,
    ITEMS_FOR_A_CALL = 2, /* a summary may repeat one call of a timeline for so many of its items */
};

static void add_blame(struct builder *builder, struct summary_slow_frame *to,
                      const struct blame *blame, const struct group *group, enum blame_role role)
{
    builder_add(builder, &to->scopes,
                (struct summary_blame){builder_path(builder, blame->path), clock_ns(blame->self),
                                       clock_ns(blame->usual), role, builder_thread(builder, group),
                                       blame->count, blame->usual_count});
}

static void add_others(struct builder *builder, struct summary_slow_frame *to,
                       const struct kept_frame *kept, enum blame_role role)
{
    for (const struct blame *blame = kept->others; blame < kept->others + kept->other_count;
         blame++)
        if (blame->role == role)
            add_blame(builder, to, blame, aggregate.groups[blame->group], role);
}

static void add_blames(struct builder *builder, struct summary_slow_frame *to,
                       const struct kept_frame *kept)
{
    const struct blames *own = &kept->frame.blames;
    add_others(builder, to, kept, ROLE_SUSPENDED);
    add_others(builder, to, kept, ROLE_AWAITED);
    for (size_t i = 0; i < own->count && i < BLAMES_SHOWN - kept->other_count; i++) {
        const struct blame *blame = &own->items[i];
        if (!i || blame_excess(blame) > blame_excess(own->items) / 100)
            add_blame(builder, to, blame, kept->frame.own_group,
                      blame->path == kept->waited_in ? ROLE_WAITED : blame->role);
    }
    add_others(builder, to, kept, ROLE_MEANWHILE);
}

#define COPY_ARRAY(builder, to, from)                                              \
    do {                                                                           \
        (builder)->failed |= !array_resize(to, (from)->count);                     \
        if ((to)->count)                                                           \
            memcpy((to)->items, (from)->items, (to)->count * sizeof *(to)->items); \
    } while (0)

/* The kept frame may be dropped before the summary is encoded. Names of scopes and gauges last. */
static void add_detail(struct builder *builder, struct summary_detail *to,
                       const struct summary_detail *from, bool with_calls)
{
    COPY_ARRAY(builder, &to->gauges, &from->gauges);
    COPY_ARRAY(builder, &to->notes, &from->notes);
    ARRAY_FOR_EACH (note, &to->notes)
        *note = builder_keep(builder, *note);
    COPY_ARRAY(builder, &to->functions, &from->functions);
    COPY_ARRAY(builder, &to->names, &from->names);
    ARRAY_FOR_EACH (lane, &from->lanes) {
        struct summary_lane *added = builder_push(builder, &to->lanes);
        if (!added)
            return;
        *added = (struct summary_lane){.name = builder_keep(builder, lane->name), .tid = lane->tid};
        if (!with_calls)
            return;
        COPY_ARRAY(builder, &added->calls, &lane->calls);
    }
}

static const struct summary_detail *detail_of(const struct kept_frame *kept)
{
    return &kept->detail->slow_frames.items->detail;
}

/* In calls, which are most of it. */
static size_t size_of(const struct summary_detail *detail)
{
    size_t size = 4 + detail->names.count + detail->functions.count + 2 * detail->gauges.count +
                  4 * detail->notes.count;
    ARRAY_FOR_EACH (lane, &detail->lanes)
        size += 2 + lane->calls.count;
    return size;
}

/* The worst of the new ones; or else the next in turn, once the stream has earned it. A reader
 * behind a relay has no other way to get those that came before it did. */
static void choose_details(const struct summary *summary, bool *wanted)
{
    const struct slow_log *log = &aggregate.slow;
    bool any = false;
    for (int chosen = 0; chosen < NEW_DETAILS_AT_ONCE; chosen++) {
        const struct kept_frame *worst = NULL;
        size_t worst_at = 0;
        for (size_t i = 0; i < log->count; i++) {
            const struct kept_frame *kept = log->frames[i];
            if (kept->detail && kept->has_functions && !kept->detail_sent && !wanted[i] &&
                (!worst || slow_frame_ticks(&kept->frame) > slow_frame_ticks(&worst->frame))) {
                worst = kept;
                worst_at = i;
            }
        }
        wanted[worst_at] |= worst != NULL;
        any |= worst != NULL;
    }
    if (any || !log->count || !log->frames[aggregate.next_detail % log->count]->has_functions)
        return;
    aggregate.detail_credit += (summary->contexts.count + log->count) / ITEMS_FOR_A_CALL + 1;
    size_t next = aggregate.next_detail % log->count;
    wanted[next] = !log->frames[next]->detail ||
                   aggregate.detail_credit >= size_of(detail_of(log->frames[next]));
    if (wanted[next]) {
        aggregate.detail_credit = 0;
        aggregate.next_detail = next + 1;
    }
}

static struct summary_slow_frame *add_frame(struct builder *builder, const struct kept_frame *kept,
                                            uint64_t start_ns)
{
    const struct slow_frame *frame = &kept->frame;
    struct summary_slow_frame *added = builder_push(builder, &builder->summary->slow_frames);
    if (!added)
        return NULL;
    *added = (struct summary_slow_frame){
        .id = frame->id,
        .thread = builder_thread(builder, frame->group),
        .uptime_ns = saturating_sub(frame->monotonic_ns, start_ns),
        .length_ns = clock_ns(frame->ended.length),
        .work_ns = clock_ns(frame->ended.work),
        .usual_work_ns = clock_ns(frame->ended.usual_work),
        .cpu_ns = frame->ended.cpu_ns,
        .request = frame->request ? builder_path(builder, frame->request) : 0,
        .reason = kept->reason,
        .usual_length_ns = frame->by_length ? clock_ns(frame->ended.usual_length) : 0,
        .only_worst = frame->verdict == VERDICT_WORST,
        .repeats_request = frame->ended.repeats_request,
    };
    builder->failed |= !array_resize(&added->tags, frame->tags.count);
    for (size_t i = 0; i < added->tags.count; i++)
        added->tags.items[i] = builder->tag_of_slot[frame->tags.slots[i]];
    add_blames(builder, added, kept);
    return added;
}

void builder_slow_frames(struct builder *builder, uint64_t start_ns, enum summary_use use)
{
    bool wanted[SLOW_KEPT] = {0};
    if (use != USE_STREAM || !samples.on)
        frame_samples_describe(UINT64_MAX);
    if (use == USE_STREAM)
        choose_details(builder->summary, wanted);
    for (size_t i = 0; i < aggregate.slow.count; i++) {
        struct kept_frame *kept = aggregate.slow.frames[i];
        if (!kept->frame.knows_usual)
            slow_frame_find_usual(&kept->frame);
        struct summary_slow_frame *added = add_frame(builder, kept, start_ns);
        if (!added || !kept->detail || (use == USE_STREAM && !wanted[i]))
            continue;
        add_detail(builder, &added->detail, detail_of(kept), use != USE_REPORT);
        kept->detail_sent |= use != USE_REPORT;
    }
}
