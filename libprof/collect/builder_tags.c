/* Copies into a summary the tags, and the situations that they make. */
#include "libprof/collect/builder.h"
#include "protocol/containers/keyed.h"

enum {
    MAX_SITUATIONS = 512,
    MOST_BLAMES = 8,
};

struct path_time {
    const struct symbol *path;
    double here_ns, framed_ns;
};

struct path_times {
    ARRAY(struct path_time) list;
    struct map indexes;
    struct counts doubt; /* its mean is how much of a path may be missing from a frame, in ticks */
    bool failed;
};

static void add_tags(struct builder *builder)
{
    struct summary *summary = builder->summary;
    for (unsigned slot = 0; slot < TAG_SLOTS; slot++) {
        struct summary_tag tag;
        builder->tag_of_slot[slot] = (uint32_t)summary->tags.count;
        if (tag_describe(slot, &tag))
            builder_add(builder, &summary->tags, tag);
    }
}

/* These are in nanoseconds. */
static void add_blames(struct builder *builder, const struct blames *blames, summary_blames *out)
{
    for (const struct blame *blame = blames->items;
         blame < blames->items + blames->count && out->count < MOST_BLAMES; blame++)
        builder_add(builder, out,
                    (struct summary_blame){.path = builder_path(builder, blame->path),
                                           .self_ns = blame->self,
                                           .usual_ns = blame->usual});
}

/* The next of the entries that the group's frames or requests are made of; the first after NULL.
 * What lies in a request goes by the request's tags, whichever thread runs it. */
static const struct entry *next_part(const struct group *group, const struct entry *entry)
{
    bool requests = group->kind == GROUP_REQUESTS;
    do {
        if (requests)
            entry = entry ? entry->next : aggregate.first_entry;
        else
            entry = entry ? entry->next_in_group : group->entries;
    } while (entry && (entry->idle || !entry->request_path == requests));
    return entry;
}

static void add_time(struct path_times *times, struct path_time more)
{
    struct path_time *time = keyed_item(&times->list, &times->indexes, more.path->index);
    times->failed |= !time;
    if (time)
        *time = (struct path_time){more.path, time->here_ns + more.here_ns,
                                   time->framed_ns + more.framed_ns};
}

static void add_entries_times(struct path_times *times, const struct group *group, unsigned slot)
{
    for (const struct entry *entry = NULL; (entry = next_part(group, entry));) {
        const struct context_counters *in = &entry->in[SPAN_RUN];
        add_time(times, (struct path_time){entry->path,
                                           entry->self_ns_by_tag ? entry->self_ns_by_tag[slot] : 0,
                                           entry->request_path ? in->self_ns : in->framed_self_ns});
    }
}

static void add_stripes_times(struct path_times *times, const struct fiber_tags *sums,
                              unsigned slot)
{
    if (!sums)
        return;
    times->doubt.self += LOAD(sums->lightest.self);
    times->doubt.count += LOAD(sums->lightest.count);
    for (size_t i = 0; i < FIBER_TAGGED_PATHS; i++) {
        const struct symbol *path = LOAD_ACQUIRE(sums->paths[i].path);
        const uint64_t *by_tag = LOAD_ACQUIRE(sums->paths[i].self_by_tag);
        if (path)
            add_time(times,
                     (struct path_time){path, by_tag ? (double)clock_ns(LOAD(by_tag[slot])) : 0,
                                        (double)clock_ns(LOAD(sums->paths[i].self))});
    }
}

static void add_fibers_times(struct path_times *times, const struct group *group, unsigned slot)
{
    for (const struct fiber_loop *loop = fiber_loops; loop < fiber_loops + FIBER_LOOPS; loop++)
        for (size_t i = 0; fiber_loop_whole(loop) == group->of_fibers && i < FIBER_STRIPES; i++)
            add_stripes_times(times, LOAD_ACQUIRE(loop->stripes[i].tags), slot);
}

/* The paths whose self time in a mean frame is most above that in the loop's other frames, by
 * at least 1% of the frame's work. */
static struct blames compare_with_elsewhere(struct builder *builder, const struct group *group,
                                            unsigned slot)
{
    struct blames blames = {0};
    uint64_t frames = group->by_tag[slot].frames;
    uint64_t others = saturating_sub(group->frames[SPAN_RUN].work.count, frames);
    if (!others)
        return blames;
    uint64_t least_excess_ns = (uint64_t)(group->by_tag[slot].work_ns / (double)frames / 100);

    struct path_times times = {0};
    if (group->of_fibers)
        add_fibers_times(&times, group, slot);
    else
        add_entries_times(&times, group, slot);
    builder->failed |= times.failed;
    if (times.doubt.count)
        least_excess_ns += clock_ns(times.doubt.self / times.doubt.count);
    ARRAY_FOR_EACH (time, &times.list) {
        double elsewhere_ns = time->framed_ns > time->here_ns ? time->framed_ns - time->here_ns : 0;
        struct blame blame = {.path = time->path,
                              .self = (uint64_t)(time->here_ns / (double)frames),
                              .usual = (uint64_t)(elsewhere_ns / (double)others)};
        if (blame.self > blame.usual + least_excess_ns)
            blames_add(&blames, blame);
    }
    array_free(&times.list);
    map_free(&times.indexes);
    return blames;
}

static void add_situation(struct builder *builder, const struct group *group, unsigned slot)
{
    if (builder->summary->situations.count >= MAX_SITUATIONS) {
        builder->summary->losses[LOSS_TAGS]++;
        return;
    }
    struct summary_situation *added = builder_push(builder, &builder->summary->situations);
    if (!added)
        return;
    const struct tag_sums *totals = &group->by_tag[slot];
    *added = (struct summary_situation){
        .tag = builder->tag_of_slot[slot],
        .thread = builder_thread(builder, group),
        .frames = totals->frames,
        .work_ns = totals->work_ns,
        .worst_ns = totals->max_work_ns,
    };
    struct blames blames = compare_with_elsewhere(builder, group, slot);
    add_blames(builder, &blames, &added->scopes);
}

/* A few frames had a tag before it proved to be the requests' own. */
static bool has_situation(const struct group *group, unsigned slot)
{
    return group->by_tag[slot].frames &&
           (group->kind == GROUP_REQUESTS || !tag_is_per_request(slot));
}

void builder_tags(struct builder *builder)
{
    add_tags(builder);
    for (uint32_t i = 0; i < aggregate.group_count; i++)
        for (unsigned slot = 0; slot < TAG_SLOTS; slot++)
            if (has_situation(aggregate.groups[i], slot))
                add_situation(builder, aggregate.groups[i], slot);
}
