/* Finds an earlier summary's threads, contexts and samples in a later one. */
#include "viewer/model/part/subtract.h"

#include "viewer/base/or_die.h"
#include "viewer/model/names.h"

#include <sys/param.h>

typedef ARRAY(uint64_t) key_list;

static uint32_t index_at(const struct map *map, uint64_t key)
{
    const uint64_t *index = map_find(map, key);
    return index ? (uint32_t)*index : NO_INDEX;
}

static uint64_t thread_key(const struct summary_thread *thread, bool exact)
{
    uint64_t name = exact ? hash_text(1, thread->name) : thread_name_key(thread->name);
    return hash_number(name, thread->requests * 2ULL + thread->marks_frames);
}

/* "worker-1" becomes "worker-*" when a second thread joins. A loop may take any new name, but it
 * keeps its place. */
static void match_threads(struct subtraction *subtraction)
{
    const struct summary *summary = subtraction->summary, *earlier = subtraction->earlier;
    struct map by_name = {0};
    for (size_t i = summary->threads.count; i--;)
        or_die(map_put(&by_name, thread_key(&summary->threads.items[i], true), i) &&
               map_put(&by_name, thread_key(&summary->threads.items[i], false), i));
    for (uint32_t i = 0; i < earlier->threads.count; i++) {
        const struct summary_thread *thread = &earlier->threads.items[i];
        uint32_t now = index_at(&by_name, thread_key(thread, true));
        if (now == NO_INDEX && thread->frames[SPAN_RUN].work.count && i < summary->threads.count &&
            summary->threads.items[i].marks_frames && !summary->threads.items[i].requests)
            now = i;
        if (now == NO_INDEX)
            now = index_at(&by_name, thread_key(thread, false));
        *or_die(array_push(&subtraction->threads)) = now;
    }
    map_free(&by_name);
}

/* Of each context's chain of calls, on whichever thread. */
static key_list chain_keys(const struct summary *summary)
{
    key_list paths = {0}, chains = {0};
    ARRAY_FOR_EACH (path, &summary->paths) {
        uint64_t parent = path->parent < paths.count ? paths.items[path->parent] : 0;
        *or_die(array_push(&paths)) = hash_text(parent, path->name);
    }
    ARRAY_FOR_EACH (context, &summary->contexts) {
        uint64_t caller = context->caller < chains.count ? chains.items[context->caller] : 0;
        uint64_t path = context->path < paths.count ? paths.items[context->path] : 0;
        *or_die(array_push(&chains)) =
            hash_number(hash_number(caller, path), context->request * 2ULL + context->idle);
    }
    array_free(&paths);
    return chains;
}

/* Loops of fibers may each have a context for one chain and thread. Those keep their order. */
static uint64_t next_key(struct map *counts, uint64_t chain, uint32_t thread)
{
    uint64_t key = hash_number(chain, thread);
    uint32_t count = index_at(counts, key) + 1;
    or_die(map_put(counts, key, count));
    return hash_number(key, count);
}

/* Where a thread cannot be found again, its time comes off the one with most in the same chain. */
static void match_contexts(struct subtraction *subtraction)
{
    const struct summary_context *contexts = subtraction->summary->contexts.items;
    key_list chains = chain_keys(subtraction->summary), earlier = chain_keys(subtraction->earlier);
    struct map by_key = {0}, counts = {0};
    for (size_t i = 0; i < chains.count; i++) {
        uint32_t heaviest = index_at(&by_key, chains.items[i]);
        or_die(map_put(&by_key, next_key(&counts, chains.items[i], contexts[i].thread), i));
        if (heaviest == NO_INDEX ||
            contexts[i].in[SPAN_RUN].self_ns > contexts[heaviest].in[SPAN_RUN].self_ns)
            or_die(map_put(&by_key, chains.items[i], i));
    }
    map_free(&counts);
    for (size_t i = 0; i < earlier.count; i++) {
        uint32_t thread =
            subtraction->threads.items[subtraction->earlier->contexts.items[i].thread];
        uint32_t now = index_at(&by_key, next_key(&counts, earlier.items[i], thread));
        *or_die(array_push(&subtraction->contexts)) =
            now == NO_INDEX ? index_at(&by_key, earlier.items[i]) : now;
    }
    map_free(&by_key);
    map_free(&counts);
    array_free(&chains);
    array_free(&earlier);
}

void subtraction_match(struct subtraction *subtraction)
{
    match_threads(subtraction);
    match_contexts(subtraction);
}

/* `subtraction` translates the indexes of an earlier summary; it is NULL for the later one. */
static uint64_t root_key(const struct summary_sample *sample, const struct subtraction *subtraction)
{
    if (!sample->context)
        return hash_number(1, subtraction ? subtraction->threads.items[sample->thread]
                                          : sample->thread);
    return hash_number(2, subtraction ? subtraction->contexts.items[sample->context - 1]
                                      : sample->context - 1);
}

/* Gives the first of the samples that stand for one chain the time of them all. */
static struct map index_samples(struct summary *summary)
{
    struct map by_key = {0};
    key_list keys = {0};
    ARRAY_FOR_EACH (sample, &summary->samples) {
        uint64_t key = sample->caller && sample->caller <= keys.count
                           ? keys.items[sample->caller - 1]
                           : root_key(sample, NULL);
        key = hash_text(key, summary->functions.items[sample->function]);
        uint32_t first = index_at(&by_key, key);
        if (first == NO_INDEX) {
            or_die(map_put(&by_key, key, keys.count));
        } else {
            summary->samples.items[first].self_ns[SPAN_RUN] += sample->self_ns[SPAN_RUN];
            summary->samples.items[first].unframed_ns += sample->unframed_ns;
            sample->self_ns[SPAN_RUN] = sample->unframed_ns = 0;
        }
        *or_die(array_push(&keys)) = key;
    }
    array_free(&keys);
    return by_key;
}

/* A chain that has been pruned since lies in the "(other)" of its last caller that is left. */
void subtract_samples(const struct subtraction *subtraction)
{
    struct summary *summary = subtraction->summary;
    const struct summary *earlier = subtraction->earlier;
    bool had_frames = leading_frame_loop(earlier) != NO_INDEX;
    struct map by_key = index_samples(summary);
    key_list keys = {0}; /* of each chain, as far as it is left */
    ARRAY_FOR_EACH (sample, &earlier->samples) {
        uint64_t caller = sample->caller && sample->caller <= keys.count
                              ? keys.items[sample->caller - 1]
                              : root_key(sample, subtraction);
        uint64_t key = hash_text(caller, earlier->functions.items[sample->function]);
        uint32_t now = index_at(&by_key, key);
        *or_die(array_push(&keys)) = now == NO_INDEX ? caller : key;
        now = now == NO_INDEX ? index_at(&by_key, hash_text(caller, OTHER_NAME)) : now;
        if (now == NO_INDEX)
            continue;
        struct summary_sample *later = &summary->samples.items[now];
        uint64_t unframed_ns = had_frames ? sample->unframed_ns : sample->self_ns[SPAN_RUN];
        later->self_ns[SPAN_RUN] -= MIN(later->self_ns[SPAN_RUN], sample->self_ns[SPAN_RUN]);
        later->unframed_ns -= MIN(later->unframed_ns, unframed_ns);
    }
    array_free(&keys);
    map_free(&by_key);
}
