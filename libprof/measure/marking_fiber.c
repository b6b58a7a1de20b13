/* Finds what is kept of a fiber that marks frames, or gives it one that another is done with. */
#include "libprof/measure/marking_fiber.h"

#include "libprof/base/guard.h"
#include "libprof/base/loss.h"
#include "libprof/measure/fiber_beat.h"
#include "libprof/measure/fiber_table.h"

#include <sys/param.h>

enum {
    BUCKETS = MARKING_FIBERS / 2,
    BUCKET = 16,
    IN_RESERVE = 4096, /* the most, for places whose frames the threads count */
    SWEPT = 8,         /* how many others a new fiber looks at */
    NEXT_LEVEL_MS = 4, /* the most from the end of one fiber to the mark of the next */
    NEXT_FRAME_MS = 250,
    REUSED_AFTER_MS = 2000,
};

/* A bucket has the numbers of those whose ids hash to it. Nothing is taken out: a number whose
 * fiber has changed is overwritten, by COMPARE_SWAP. */
static struct table {
    struct marking_fiber *all[MARKING_FIBERS]; /* released */
    uint16_t buckets[BUCKETS][BUCKET];
} * table;

uint32_t marking_fiber_count;
static uint32_t next_swept;
static struct arena arena;

void marking_fibers_after_fork(void)
{
    table = NULL;
    marking_fiber_count = 0;
    if (thread_self)
        thread_self->run.marking_fiber = NULL;
}

struct marking_fiber *marking_fiber_at(uint32_t index)
{
    return LOAD_ACQUIRE(LOAD_ACQUIRE(table)->all[index]);
}

static uint16_t *bucket_for(const void *id)
{
    return LOAD_ACQUIRE(table)->buckets[fiber_hash(id) % BUCKETS];
}

struct marking_fiber *marking_fiber_find(const void *id)
{
    const uint16_t *bucket = LOAD_ACQUIRE(marking_fiber_count) ? bucket_for(id) : NULL;
    for (unsigned i = 0, number; bucket && i < BUCKET && (number = LOAD_ACQUIRE(bucket[i])); i++)
        if (LOAD(marking_fiber_at(number - 1)->id) == id)
            return marking_fiber_at(number - 1);
    return NULL;
}

static void set_id(struct marking_fiber *fiber, const void *id)
{
    STORE(fiber->id, id);
    uint16_t *bucket = bucket_for(id);
    for (unsigned i = 0; i < BUCKET; i++) {
        uint16_t number = LOAD_ACQUIRE(bucket[i]);
        bool is_free = !number || bucket_for(LOAD(marking_fiber_at(number - 1)->id)) != bucket;
        if (number == fiber->number ||
            (is_free && COMPARE_SWAP(bucket[i], &number, (uint16_t)fiber->number)))
            return;
    }
}

static struct marking_fiber *make(uint32_t most)
{
    uint32_t count = LOAD(marking_fiber_count);
    if (count >= most)
        return NULL;
    GUARDED;
    if (!LOAD(table))
        COMPARE_SWAP(table, &(struct table *){NULL},
                     arena_take(&arena, BUDGET_COUNTERS, sizeof *table));
    struct marking_fiber *fiber =
        LOAD(table) ? arena_take(&arena, BUDGET_COUNTERS, sizeof *fiber) : NULL;
    while (fiber && !COMPARE_SWAP(marking_fiber_count, &count, count + 1))
        fiber = count < MARKING_FIBERS ? fiber : NULL;
    if (!fiber)
        return NULL;
    fiber->number = count + 1;
    fiber->marking = true;
    STORE_RELEASE(LOAD_ACQUIRE(table)->all[count], fiber);
    return fiber;
}

/* As the fiber of one frame does to the next frame's, or a level's to the next level's. A fiber
 * that has only had one turn, and never idled, may just as well be one of many. */
static bool hands_over(const struct marking_fiber *fiber, const struct place *place, uint64_t now)
{
    const struct fiber_frame *frame = &fiber->frame;
    bool lasts = LOAD(fiber->lasts);
    bool has_awaited = !lasts && LOAD(frame->awaits) && !fibers_keep_beats(place);
    if (LOAD(fiber->place) != place || !(LOAD(frame->idle.all) || has_awaited))
        return false;
    /* Once it has ended, a job may have been given its address. */
    bool is_job = !lasts && !LOAD(fiber->suspended_idle) &&
                  (LOAD(frame->left_after_idle) ||
                   (LOAD(frame->left_scopes) && LOAD(place->fibers.are_brief) &&
                    !LOAD(place->fibers.several)));
    if (LOAD(fiber->suspended_in) && !is_job)
        return false;
    if (LOAD(place->fibers.several))
        return !lasts;
    return marking_fiber_runs(fiber) ||
           saturating_sub(now, LOAD(fiber->suspended_at)) <
               (lasts ? NEXT_LEVEL_MS : NEXT_FRAME_MS) * clock_facts.ticks_per_ms;
}

static bool is_unused(const struct marking_fiber *fiber, uint64_t now)
{
    return marking_fiber_seems_ended(fiber, now) &&
           LOAD(fiber->marked_at) + REUSED_AFTER_MS * clock_facts.ticks_per_ms < now;
}

static struct marking_fiber *reuse(struct marking_fiber *fiber)
{
    if (!fiber || EXCHANGE(fiber->marking, true))
        return NULL;
    if (!fiber->loop && marking_fiber_counts(fiber))
        loss_note(LOSS_MARKS);
    STORE(fiber->loop, NULL);
    STORE(fiber->marker_tid, 0);
    STORE(fiber->usual_work, 0);
    STORE(fiber->usual_length, 0);
    STORE(fiber->has_moved, false);
    STORE(fiber->suspended_in, NULL);
    words_store((uint64_t *)&fiber->frame, &(struct fiber_frame){0}, sizeof fiber->frame);
    words_store((uint64_t *)&fiber->waits, &(struct fiber_waits){0}, sizeof fiber->waits);
    return fiber;
}

/* The latest to mark here is the likeliest; but another loop's fiber may have marked since. */
static struct marking_fiber *look_among_others(struct place *place, uint64_t now, bool may_succeed)
{
    uint32_t count = LOAD_ACQUIRE(marking_fiber_count), first = ATOMIC_ADD(next_swept, SWEPT);
    struct marking_fiber *unused = NULL;
    for (uint32_t i = 0; i <= MIN(count, SWEPT); i++) {
        struct marking_fiber *other =
            i ? marking_fiber_at((first + i) % count) : LOAD_ACQUIRE(place->fibers.latest);
        if (other && may_succeed && hands_over(other, place, now) &&
            !EXCHANGE(other->marking, true))
            return other;
        unused = other && is_unused(other, now) ? other : unused;
    }
    return reuse(unused);
}

struct marking_fiber *marking_fiber_claim(const void *id, struct place *place, uint64_t now,
                                          bool may_succeed)
{
    struct marking_fiber *fiber = look_among_others(place, now, may_succeed);
    fiber = fiber ? fiber : make(place_counts_fibers(place) ? MARKING_FIBERS : IN_RESERVE);
    if (!fiber)
        return NULL;
    if (fiber->marker_tid && !fiber->lasts)
        STORE(place->fibers.are_brief, true);
    STORE(fiber->place, place);
    set_id(fiber, id);
    return fiber;
}
