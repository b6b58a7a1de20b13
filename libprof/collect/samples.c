/* Sampled call stacks, summed under the scopes that were open. The latest are also kept singly, for
 * slow frames. */
#include "libprof/collect/samples.h"

#include "libprof/collect/call_reader.h"
#include "libprof/collect/group.h"
#include "libprof/collect/reader.h"
#include "libprof/collect/timeline.h"
#include "protocol/containers/keyed.h"

#include <sys/param.h>

enum {
    MOST_NODES = 32768,
    MOST_OTHER_NODES = 8192, /* more, for what those leave out */
    RECENT_SAMPLES = 32768,
    MOST_IN_FRAME = 24,
};

struct recent_sample {
    uint64_t start, end; /* profile time */
    uint32_t tid, node;
};

struct samples samples;

struct sample_place sample_place_of(const struct thread *thread)
{
    if (!thread || thread->run.inherited)
        return (struct sample_place){0};
    const struct context *context = thread_context(thread, thread_depth(thread));
    return (struct sample_place){thread,
                                 context->number,
                                 context->site,
                                 thread->run.stack_top,
                                 LOAD(thread->run.signal_stack),
                                 LOAD(thread->run.runs_fibers)};
}

const struct symbol *samples_name(const char *name)
{
    static const struct symbol other = {.text = OTHER_FUNCTIONS, .index = MAX_FUNCTIONS};
    const struct symbol *symbol =
        strcmp(name, OTHER_FUNCTIONS) != 0 ? symbol_intern(SYMBOL_FUNCTION, NULL, 0, name) : NULL;
    return symbol ? symbol : &other;
}

static struct sampled_thread *find_thread(uint32_t tid)
{
    ARRAY_FOR_EACH (thread, &samples.threads)
        if (thread->latest.tid == tid)
            return thread;
    return NULL;
}

const struct sample *samples_latest(uint32_t tid)
{
    const struct sampled_thread *thread = find_thread(tid);
    return thread ? &thread->latest : NULL;
}

void samples_forget_thread(uint32_t tid)
{
    struct sampled_thread *thread = find_thread(tid);
    if (thread)
        *thread = samples.threads.items[--samples.threads.count];
}

/* Top down, without recursion: a chain may be long, and this thread's stack is small. */
static struct entry *entry_of(struct group *group, const struct context *context)
{
    if (!context->site)
        return group->kind == GROUP_WORKERS ? NULL : aggregate_entry(group, NULL, context->path, 0);
    struct entry *entry = NULL;
    for (const struct context *done = NULL; done != context;) {
        const struct context *next = context;
        while (next->caller != done && next->caller->site)
            next = next->caller;
        entry = aggregate_entry(group, entry, next->path, context_flags(next));
        done = entry ? next : context;
    }
    return entry;
}

/* False if its thread has been reused since. */
static bool find_root(const struct sample *sample, struct sample_node *root)
{
    struct thread *thread = (struct thread *)sample->place.thread;
    if (!thread) {
        root->group = sample->blocked ? NULL : group_for_name(sample->thread_name);
        return root->group;
    }
    enum thread_state state = LOAD_ACQUIRE(thread->state);
    if (state == THREAD_FREE || state == THREAD_STARTING || thread->run.tid != sample->tid ||
        sample->place.context >= LOAD_ACQUIRE(thread->tree.count))
        return false;
    root->group = state == THREAD_READ ? ended_thread_group(thread) : reader_group_now(thread);
    if (root->group)
        root->entry = entry_of(root->group, LOAD_ACQUIRE(thread->tree.all)[sample->place.context]);
    /* Only a context that has been read takes its entry's samples along to another group. */
    if (root->entry && !root->entry->users && state != THREAD_READ)
        reader_read_thread(thread);
    return root->group && (root->entry || !sample->blocked);
}

/* Returns 1 + its index, or 0 if there is no room. */
static uint32_t find_node(struct sample_node node, size_t room)
{
    uint64_t root = node.entry ? (uintptr_t)node.entry : (uintptr_t)node.group;
    uint64_t key = hash_number(hash_number(root, node.caller), node.function->index);
    const uint64_t *known = map_find(&samples.places, key);
    if (known)
        return (uint32_t)*known;
    if (samples.nodes.count >= room || !array_push(&samples.nodes))
        return 0;
    samples.nodes.items[samples.nodes.count - 1] = node;
    return map_put(&samples.places, key, samples.nodes.count) ? (uint32_t)samples.nodes.count : 0;
}

static uint32_t find_leaf(const struct sample *sample, struct sample_node node)
{
    for (size_t i = sample->in_scope; i--;) {
        node.function = sample->functions[i];
        uint32_t found = find_node(node, MOST_NODES);
        if (!found) {
            node.function = samples_name(OTHER_FUNCTIONS);
            found = find_node(node, MOST_NODES + MOST_OTHER_NODES / 2);
            node.caller = 0;
            return found ? found : find_node(node, MOST_NODES + MOST_OTHER_NODES);
        }
        node.caller = found;
    }
    return node.caller;
}

/* A wait that goes on lengthens its record, so that idle threads do not push the others' out. */
static void add_recent(struct sampled_thread *thread, const struct sample *sample, uint32_t node,
                       bool goes_on)
{
    if (!samples.recent)
        samples.recent = heap_resize(NULL, RECENT_SAMPLES, sizeof *samples.recent);
    if (!samples.recent)
        return;
    struct recent_sample record = {sample->time - clock_ticks_in((double)sample->weight_ns),
                                   sample->time, sample->tid, node};
    uint64_t age = samples.recent_count - thread->recent;
    struct recent_sample *last = &samples.recent[(thread->recent - 1) % RECENT_SAMPLES];
    if (goes_on && thread->recent && age < RECENT_SAMPLES && last->node == node) {
        record.start = last->start;
        *last = record;
        if (age < RECENT_SAMPLES / 2)
            return;
        last->end = last->start;
    }
    samples.recent[samples.recent_count++ % RECENT_SAMPLES] = record;
    thread->recent = samples.recent_count;
}

void samples_add(const struct sample *sample)
{
    struct sampled_thread *thread = find_thread(sample->tid), gone = {0};
    thread = thread ? thread : *sample->thread_name ? array_push(&samples.threads) : NULL;
    thread = thread ? thread : &gone;
    bool goes_on = sample->blocked && thread->latest.blocked &&
                   thread->latest.blocked_since_ns == sample->blocked_since_ns;
    thread->latest = *sample;

    struct sample_node root = {0};
    uint32_t leaf = sample->weight_ns && find_root(sample, &root) ? find_leaf(sample, root) : 0;
    if (!leaf)
        return;
    struct sample_node *node = &samples.nodes.items[leaf - 1];
    if (node->window != aggregate.window)
        node->self_ns[SPAN_RECENT] = 0;
    node->window = aggregate.window;
    for (enum span span = SPAN_RUN; span < SPAN_COUNT; span++)
        node->self_ns[span] += sample->weight_ns;
    add_recent(thread, sample, leaf, goes_on);
}

/* A node's part in one frame. */
struct part {
    uint32_t node, caller; /* both as in a node */
    uint64_t total, self;
    bool in_cause, written;
};

typedef ARRAY(struct part) parts;

static void add_part(parts *all, struct map *places, uint32_t leaf, uint64_t ticks, bool in_cause)
{
    for (uint32_t node = leaf; node; node = samples.nodes.items[node - 1].caller) {
        struct part *part = keyed_item(all, places, node);
        if (!part)
            return;
        part->node = node;
        part->caller = samples.nodes.items[node - 1].caller;
        part->total += ticks;
        part->self += node == leaf ? ticks : 0;
        part->in_cause = in_cause;
    }
}

static void write_callees(struct summary_detail *detail, parts *all, uint32_t caller,
                          uint32_t depth, uint64_t least)
{
    for (;;) {
        struct part *next = NULL;
        ARRAY_FOR_EACH (part, all)
            if (part->caller == caller && !part->written && part->node &&
                part->total >= (part->in_cause ? least / 4 : least) &&
                (!next ||
                 (part->in_cause != next->in_cause ? part->in_cause : part->total > next->total)))
                next = part;
        uint32_t name =
            next && detail->functions.count < MOST_IN_FRAME * (depth ? 2U : 1U)
                ? timeline_name_index(detail, samples.nodes.items[next->node - 1].function->text)
                : NO_INDEX;
        if (name == NO_INDEX || !array_push(&detail->functions))
            return;
        next->written = true;
        detail->functions.items[detail->functions.count - 1] = (struct summary_frame_function){
            name, depth, clock_ns(next->total), clock_ns(next->self)};
        write_callees(detail, all, next->node, depth + 1, least);
    }
}

void samples_describe_frame(struct kept_frame *kept)
{
    const struct slow_frame *frame = &kept->frame;
    const struct blame *cause = kept->waited_in ? kept->others : frame->blames.items;
    parts all = {0};
    struct map places = {0};
    for (uint64_t i = 0; i < MIN(samples.recent_count, RECENT_SAMPLES); i++) {
        const struct recent_sample *sample = &samples.recent[i];
        uint64_t ticks = saturating_sub(MIN(sample->end, frame->ended.end),
                                        MAX(sample->start, frame->ended.start));
        const struct entry *entry = ticks ? samples.nodes.items[sample->node - 1].entry : NULL;
        /* One that stands for a time at the frame's edge may be of the frame beside it. */
        if (!entry || sample->end > frame->ended.end + call_period(0))
            continue;
        bool own = sample->tid == frame->tid;
        bool in_cause = entry->path == cause->path && own == !kept->waited_in &&
                        (own || entry->group->index == cause->group);
        if (in_cause || (own && (!entry->idle || frame->by_length)))
            add_part(&all, &places, sample->node, ticks, in_cause);
    }
    write_callees(&kept->detail->slow_frames.items->detail, &all, 0, 0, frame->ended.length / 12);
    array_free(&all);
    map_free(&places);
}
