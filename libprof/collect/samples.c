/* Sampled call stacks, summed under the scopes that were open. */
#include "libprof/collect/samples.h"

#include "libprof/collect/call_reader.h"
#include "libprof/collect/frame_samples.h"
#include "libprof/collect/group.h"
#include "libprof/collect/in_step.h"
#include "libprof/collect/reader.h"
#include "libprof/collect/sample_tree.h"
#include "libprof/collect/turn_reader.h"
#include "libprof/collect/unscoped_samples.h"
#include "libprof/measure/resync.h"
#include "protocol/containers/utf8.h"

struct samples samples;

struct sample_scope sample_scope_of(const struct thread *thread)
{
    bool before_marks = !resync_first_mark(&(uint64_t){0});
    if (!thread || thread->run.inherited)
        return (struct sample_scope){.unframed = before_marks};
    const struct context *context = thread_context(thread, thread_depth(thread));
    const struct loop *loop = thread_loop(thread);
    return (struct sample_scope){
        .thread = thread,
        .context = context->number,
        .site = context->site,
        .changing = thread_held(thread),
        .unframed = loop ? !LOAD(loop->in_frame) : before_marks,
        .has_signal_stack = LOAD_ACQUIRE(thread->run.has_signal_stack),
        .runs_fibers = LOAD(thread->run.runs_fibers),
        .frame_start = loop ? LOAD(loop->last_end) : 0,
        .last_event = LOAD(thread->last) - LOAD(thread->run.offset),
    };
}

const struct symbol *samples_name(const char *name)
{
    static const struct symbol other = {.text = OTHER_NAME, .index = MAX_FUNCTIONS};
    const struct symbol *symbol =
        strcmp(name, OTHER_NAME) != 0 ? symbol_intern(SYMBOL_FUNCTION, NULL, 0, name) : NULL;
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

bool samples_have_perf_timer(uint32_t tid)
{
    const struct sampled_thread *thread = find_thread(tid);
    return thread && thread->has_perf_timer;
}

/* What the thread has done so far is read first, to count as before the change. */
static void note_timer(struct sampled_thread *sampled, const struct sample *sample)
{
    struct thread *thread = (struct thread *)sample->scope.thread;
    if (!sampled || sampled->has_perf_timer == sample->has_perf_timer)
        return;
    if (thread && LOAD_ACQUIRE(thread->state) == THREAD_LIVE &&
        LOAD(thread->run.tid) == sample->tid)
        reader_read_thread(thread);
    sampled->has_perf_timer = sample->has_perf_timer;
}

void samples_forget_thread(uint32_t tid)
{
    struct sampled_thread *thread = find_thread(tid);
    if (!thread)
        return;
    unscoped_samples_free(&thread->unscoped);
    *thread = samples.threads.items[--samples.threads.count];
}

void samples_set_state(bool on, const char *fault)
{
    uint64_t now = clock_profile_time();
    samples.on_ticks += samples.on ? saturating_sub(now, samples.noted) : 0;
    samples.on_since = samples.on ? samples.on_since : now;
    samples.off_from_window = samples.on ? aggregate.window + 1 : samples.off_from_window;
    frame_samples_describe(on ? samples.noted : now);
    samples.noted = now;
    samples.on = on;
    utf8_copy(samples.fault, sizeof samples.fault, fault ? fault : "");
}

/* False if its thread has been reused since. */
static bool find_root(const struct sample *sample, struct sample_node *root)
{
    struct thread *thread = (struct thread *)sample->scope.thread;
    bool runs = sample->state == SAMPLE_RUNNING;
    if (!thread) {
        root->group = runs ? group_for_name(sample->thread_name) : NULL;
        return root->group;
    }
    root->group = living_or_ended_group(thread);
    if (!root->group || LOAD(thread->run.tid) != sample->tid ||
        sample->scope.context >= LOAD_ACQUIRE(thread->tree.count))
        return false;
    const struct loop *loop = thread_loop(thread);
    if (loop && LOAD(loop->gap) && sample->scope.unframed && !sample->scope.site)
        return runs; /* between discontinuous frames, it counts as a worker */
    const struct context *context = LOAD_ACQUIRE(thread->tree.all)[sample->scope.context];
    root->group = group_of_context(thread, context, root->group);
    root->entry = aggregate_entry_of(root->group, context);
    /* Only a context that has been read takes its entry's samples along to another group. */
    if (root->entry && !root->entry->users && LOAD(thread->state) != THREAD_READ)
        reader_read_thread(thread);
    return root->entry || runs;
}

static void count_look(struct root_looks *looks, const struct sample *sample)
{
    if (sample->state == SAMPLE_RUNNING)
        sample_node_add(&looks->node, sample);
    for (enum span span = 0; span < SPAN_COUNT; span++)
        looks->count[span]++;
}

bool samples_add_look(const struct sample *sample, const struct look_times *times)
{
    struct sample_node root = {0};
    note_timer(find_thread(sample->tid), sample);
    samples.looks.perf_missed_ns += sample->has_perf_timer ? (int64_t)sample->span_ns : 0;
    bool found = find_root(sample, &root);
    if (root.group && sample->scope.thread && LOAD(sample->scope.thread->run.tid) == sample->tid &&
        LOAD_ACQUIRE(sample->scope.thread->state) == THREAD_LIVE)
        samples_add_unseen((struct thread *)sample->scope.thread);
    looks_note_times(times, root.group && root.group->kind == GROUP_LOOP ? root.group : NULL);
    struct root_looks *looks = found && sample->state == SAMPLE_RUNNING ? looks_of(&root) : NULL;
    if (!looks)
        return false;
    count_look(looks, sample);
    if (sample->has_perf_timer && !sample->scope.thread)
        looks->under_perf.looked_ns += sample->weight_ns;
    if (times->work_start_ns)
        looks_add_start(looks, times);
    in_step_goes_by_perf(looks, sample); /* a root may take no timer's sample for long */
    return !sample->has_perf_timer && (looks->under_perf.has_taken_over || looks_want_perf(looks));
}

static bool is_new(const struct thread *thread)
{
    return samples.on && LOAD(thread->run.born) > samples.on_since &&
           !LOAD(thread->run.sharing.is_shared) && !LOAD(thread->run.sampled_from);
}

void samples_add_unseen(struct thread *thread)
{
    if (!is_new(thread))
        return;
    uint64_t now = clock_profile_time();
    STORE(thread->run.sampled_from, now);
    struct sample sample = {.tid = LOAD(thread->run.tid),
                            .scope = sample_scope_of(thread),
                            .is_stand_in = true,
                            .count = 1,
                            .in_scope = 1,
                            .functions = {samples_name(THREAD_START_NAME)}};
    uint32_t open = LOAD(thread->state) == THREAD_LIVE ? sample.scope.context : NO_INDEX;
    for (uint32_t i = 0, count = LOAD_ACQUIRE(thread->tree.count); i < count; i++) {
        const struct context *context = LOAD_ACQUIRE(thread->tree.all)[i];
        struct sample_node root = {0};
        sample.scope.context = i;
        sample.scope.site = context->site;
        uint64_t uncharged = i == open ? saturating_sub(now, sample.scope.last_event) : 0;
        sample.weight_ns = context->site ? clock_ns(LOAD(context->self) + uncharged) : 0;
        uint32_t leaf =
            sample.weight_ns && find_root(&sample, &root) ? sample_tree_leaf(&sample, root) : 0;
        if (leaf)
            sample_node_add(sample_node_at(leaf), &sample);
    }
}

/* Whether samples_add_unseen has its time, or will. A wait's first sample still counts, for the
 * part of the thread's last wait that no look will see. */
static bool counts_as_thread_start(const struct sample *sample)
{
    struct thread *thread = (struct thread *)sample->scope.thread;
    enum thread_state state = thread ? LOAD_ACQUIRE(thread->state) : THREAD_FREE;
    if (!sample->scope.site || state == THREAD_FREE || state == THREAD_STARTING ||
        LOAD(thread->run.tid) != sample->tid)
        return false;
    if (sample->state != SAMPLE_WAITING && state != THREAD_READ)
        samples_add_unseen(thread);
    return is_new(thread) ||
           (sample->state == SAMPLE_RUNNING && sample->time <= LOAD(thread->run.sampled_from));
}

/* What the library does once it has read the clock is not the time of the scope that ends. */
static bool is_of_its_scope(const struct sample *sample)
{
    return !(sample->scope.changing && sample->scope.site);
}

static void add_by_perf(const struct sample *sample)
{
    struct sample_node root = {0};
    samples.looks.perf_missed_ns -= (int64_t)sample->weight_ns;
    struct root_looks *looks =
        is_of_its_scope(sample) && find_root(sample, &root) ? looks_of(&root) : NULL;
    if (!looks)
        return;
    struct under_perf *perf = &looks->under_perf;
    perf->sampled_ns += sample->weight_ns;
    perf->period_ns = sample->weight_ns;
    uint32_t leaf = in_step_goes_by_perf(looks, sample) ? sample_tree_leaf(sample, root) : 0;
    if (!leaf)
        return;
    sample_node_add(sample_node_at(leaf), sample);
    sampled_time_add(&perf->counted, sample->weight_ns, sample->weight_ns);
}

void samples_add(const struct sample *sample)
{
    if (sample->by_perf) {
        add_by_perf(sample);
        return;
    }
    struct sampled_thread *thread = find_thread(sample->tid), gone = {0};
    if (!thread && *sample->thread_name) /* the sampler has none for one that has ended */
        thread = array_push(&samples.threads);
    if (!thread)
        thread = &gone;
    bool goes_on = sample->state == SAMPLE_BLOCKED && thread->latest.state == SAMPLE_BLOCKED &&
                   thread->latest.blocked_since_ns == sample->blocked_since_ns;
    if (sample->state != SAMPLE_WAITING || !thread->latest.tid)
        thread->latest = *sample;

    struct sample_node root = {0};
    note_timer(thread, sample);
    bool counts = !counts_as_thread_start(sample) && sample->weight_ns && is_of_its_scope(sample);
    uint32_t leaf = counts && find_root(sample, &root) ? sample_tree_leaf(sample, root) : 0;
    if (!leaf)
        return;
    struct root_looks *looks = looks_of(&root);
    if (sample->state == SAMPLE_RUNNING && !sample->is_stand_in)
        in_step_add_tick(leaf, looks, sample);
    else
        sample_node_add(sample_node_at(leaf), sample);
    if (looks && sample->state == SAMPLE_BLOCKED)
        count_look(looks, sample);
    if (looks && sample->has_perf_timer && sample->state != SAMPLE_RUNNING && root.entry)
        looks->under_perf.looked_ns += sample->weight_ns;
    frame_samples_add(thread, sample, leaf, goes_on);
    if (root.group->kind != GROUP_WORKERS && !root.group->turns_at && thread->unscoped.parts.count)
        unscoped_samples_move(&thread->unscoped, root.group);
    else if (root.group->kind == GROUP_WORKERS && !root.entry && sample->scope.thread &&
             thread != &gone && !(looks && looks->under_perf.has_taken_over))
        unscoped_samples_add(&thread->unscoped, leaf, sample->weight_ns);
}
