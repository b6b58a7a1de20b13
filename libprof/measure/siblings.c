/* What is usual for the first request of a path in the children of one parent.
 *
 * They share one table. Any of them may die as it writes that, or write anything: so it has no
 * lock, and holds only numbers. */
#include "libprof/measure/siblings.h"

#include "libprof/base/clock.h"
#include "libprof/measure/slow_detector.h"
#include "protocol/containers/map.h"

#include <errno.h>
#include <sys/mman.h>

#define MOST_SUM (1ULL << 56)

enum {
    PATHS = 512,
    PROBES = 8,
};

static struct shared_usual {
    uint64_t key;         /* claimed by COMPARE_SWAP */
    uint64_t count, self; /* in the usual requests after the first few */
    uint64_t judged, first[DETECTOR_WARM_UP];
    uint64_t mean_sum, deviation_sum; /* of a struct slow_detector */
} * usuals;

static bool is_child;

void siblings_before_fork(void)
{
    if (LOAD(usuals))
        return;
    int error = errno;
    void *table = mmap(NULL, PATHS * sizeof *usuals, PROT_READ | PROT_WRITE,
                       MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (table != MAP_FAILED)
        STORE(usuals, table);
    errno = error;
}

void siblings_after_fork(void)
{
    is_child = true;
}

static uint64_t key_of(uint64_t key, const struct symbol *path)
{
    for (; path; path = path->parent)
        key = hash_text(key, path->text); /* each child numbers its paths for itself */
    return key;
}

/* Of a request's path, or with `part` of that in it. NULL if there is no room. */
static struct shared_usual *find_usual(const struct symbol *path, const struct blame *part)
{
    uint64_t key = key_of(0, path);
    key = part ? key_of(hash_number(key, part->role), part->path) : key;
    for (uint64_t probe = 0; probe < PROBES && is_child && LOAD(usuals); probe++) {
        struct shared_usual *usual = &LOAD(usuals)[(key + probe) % PATHS];
        uint64_t found = 0;
        if (COMPARE_SWAP(usual->key, &found, key) || found == key)
            return usual;
    }
    return NULL;
}

static void add_parts(const struct symbol *path, const struct blames *parts)
{
    for (const struct blame *part = parts->items; part < parts->items + parts->count; part++) {
        struct shared_usual *usual = find_usual(path, part);
        if (!usual)
            continue;
        ATOMIC_ADD(usual->count, part->count);
        ATOMIC_ADD(usual->self, part->self);
    }
}

/* The first few go by their median, as one may be far colder than the rest. */
static void warm_up(struct shared_usual *usual, uint64_t number, uint64_t work)
{
    struct slow_detector detector = {0};
    STORE(usual->first[number], work);
    for (uint64_t i = 0; i <= number; i++)
        detector_learn(&detector, LOAD(usual->first[i]) % MOST_SUM, 0);
    STORE(usual->mean_sum, (uint64_t)detector.mean_sum);
}

bool siblings_judge(const struct symbol *path, const struct blames *parts,
                    struct ended_frame *request)
{
    struct shared_usual *usual = find_usual(path, NULL);
    if (!usual)
        return false;
    uint64_t number = ATOMIC_ADD(usual->judged, 1) - 1;
    if (number < DETECTOR_WARM_UP) {
        warm_up(usual, number, request->work);
        return false;
    }
    struct slow_detector detector = {.settled = true,
                                     .mean_sum = (int64_t)(LOAD(usual->mean_sum) % MOST_SUM),
                                     .deviation_sum =
                                         (int64_t)(LOAD(usual->deviation_sum) % MOST_SUM)};
    bool is_slow = request->work > detector_limit(&detector, clock_facts.ticks_per_ms);
    if (is_slow) {
        request->usual_work = request->usual_length = detector_usual(&detector);
    } else {
        ATOMIC_ADD(usual->count, 1);
        add_parts(path, parts);
    }
    detector_learn(&detector, request->work, clock_facts.ticks_per_ms);
    STORE(usual->mean_sum, (uint64_t)detector.mean_sum);
    STORE(usual->deviation_sum, (uint64_t)detector.deviation_sum);
    return is_slow;
}

void siblings_find_usual(const struct symbol *path, struct blames *parts)
{
    const struct shared_usual *whole = find_usual(path, NULL);
    uint64_t count = whole ? LOAD(whole->count) : 0;
    if (!count)
        return;
    struct blames unsorted = *parts;
    parts->count = 0;
    for (struct blame *part = unsorted.items; part < unsorted.items + unsorted.count; part++) {
        const struct shared_usual *usual = find_usual(path, part);
        part->usual = usual ? LOAD(usual->self) / count : 0;
        part->usual_count = usual ? LOAD(usual->count) * USUAL_COUNT_FRAMES / count : 0;
        blames_add(parts, *part);
    }
}
