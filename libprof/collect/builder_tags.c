/* Copies into a summary the tags, and the situations that they make. */
#include "libprof/collect/builder.h"
#include "libprof/measure/site.h"

enum {
    MAX_SITUATIONS = 512,
    MOST_BLAMES = 8,
};

struct path_time {
    const struct symbol *path;
    double here_ns, framed_ns;
};

struct tags_part {
    struct builder *builder;
    ARRAY(struct path_time) times; /* by a path's index; zero between uses */
};

static void add_tags(struct tags_part *part)
{
    struct summary *summary = part->builder->summary;
    for (unsigned slot = 0; slot < TAG_SLOTS; slot++) {
        struct summary_tag tag;
        part->builder->tag_of_slot[slot] = (uint32_t)summary->tags.count;
        if (tag_describe(slot, &tag) && builder_push(part->builder, &summary->tags))
            summary->tags.items[summary->tags.count - 1] = tag;
    }
}

/* These are in nanoseconds. */
static void add_blames(struct builder *builder, const struct blames *blames, summary_blames *out)
{
    for (const struct blame *blame = blames->items;
         blame < blames->items + blames->count && out->count < MOST_BLAMES; blame++) {
        struct summary_blame *added = builder_push(builder, out);
        if (added)
            *added = (struct summary_blame){.path = builder_path(builder, blame->path),
                                            .self_ns = blame->self,
                                            .usual_ns = blame->usual};
    }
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

/* The paths whose self time in a mean frame is most above that in the loop's other frames, by
 * at least 1% of the frame's work. */
static struct blames compare_with_elsewhere(struct tags_part *part, const struct group *group,
                                            unsigned slot)
{
    struct blames blames = {0};
    uint64_t frames = group->by_tag[slot].frames;
    uint64_t others = saturating_sub(group->frames[SPAN_RUN].work.count, frames);
    if (!others)
        return blames;
    uint64_t least_excess_ns = (uint64_t)(group->by_tag[slot].work_ns / (double)frames / 100);
    part->builder->failed |= !array_resize(&part->times, PATH_INDEXES);
    if (part->builder->failed)
        return blames;

    for (const struct entry *entry = NULL; (entry = next_part(group, entry));) {
        struct path_time *time = &part->times.items[entry->path->index];
        const struct context_counters *in = &entry->in[SPAN_RUN];
        time->path = entry->path;
        time->here_ns += entry->self_ns_by_tag ? entry->self_ns_by_tag[slot] : 0;
        time->framed_ns += entry->request_path ? in->self_ns : in->framed_self_ns;
    }
    for (const struct entry *entry = NULL; (entry = next_part(group, entry));) {
        struct path_time *time = &part->times.items[entry->path->index];
        double elsewhere_ns = time->framed_ns > time->here_ns ? time->framed_ns - time->here_ns : 0;
        struct blame blame = {.path = time->path,
                              .self = (uint64_t)(time->here_ns / (double)frames),
                              .usual = (uint64_t)(elsewhere_ns / (double)others)};
        if (blame.self > blame.usual + least_excess_ns)
            blames_add(&blames, blame);
        *time = (struct path_time){0};
    }
    return blames;
}

static void add_situation(struct tags_part *part, const struct group *group, unsigned slot)
{
    struct builder *builder = part->builder;
    if (builder->summary->situations.count >= MAX_SITUATIONS) {
        builder->summary->losses[LOSS_TAGS]++;
        return;
    }
    struct summary_situation *added = builder_push(builder, &builder->summary->situations);
    if (!added)
        return;
    const struct tag_sums *totals = &group->by_tag[slot];
    *added = (struct summary_situation){
        .tag = part->builder->tag_of_slot[slot],
        .thread = builder_thread(builder, group),
        .frames = totals->frames,
        .work_ns = totals->work_ns,
        .worst_ns = totals->max_work_ns,
    };
    struct blames blames = compare_with_elsewhere(part, group, slot);
    add_blames(builder, &blames, &added->scopes);
}

void builder_tags(struct builder *builder)
{
    struct tags_part part = {.builder = builder};
    add_tags(&part);
    for (uint32_t i = 0; i < aggregate.group_count; i++)
        for (unsigned slot = 0; slot < TAG_SLOTS; slot++)
            if (aggregate.groups[i]->by_tag[slot].frames)
                add_situation(&part, aggregate.groups[i], slot);
    array_free(&part.times);
}
