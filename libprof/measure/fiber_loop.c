/* Sorts fibers into loops, and adds up their frames.
 *
 * A fiber goes by its first frame, which may well differ from its like's. So loops are merged once
 * frames of one keep being like the other's. They are never parted. */
#include "libprof/measure/fiber_loop.h"

#include "libprof/base/guard.h"
#include "libprof/measure/fiber_beat.h"
#include "libprof/measure/fiber_context.h"

enum {
    MOST_AT_A_PLACE = 8,
    FRAMES_TO_MERGE = 4, /* of one fiber, in a row */
};

struct fiber_loop fiber_loops[FIBER_LOOPS];
static struct arena arena;

void fiber_loops_after_fork(void)
{
    if (fiber_loops->place)
        memset(fiber_loops, 0, sizeof fiber_loops);
    fiber_beats_after_fork();
    fiber_contexts_after_fork();
    marking_fibers_after_fork();
}

/* The next at this place from `loop` on, which it adds if need be. */
static struct fiber_loop *next_at(struct place *place, struct fiber_loop *loop)
{
    for (; loop < fiber_loops + FIBER_LOOPS; loop++) {
        struct place *found = LOAD(loop->place);
        if ((!found && COMPARE_SWAP(loop->place, &found, place)) || found == place)
            return loop;
    }
    return NULL;
}

struct fiber_loop *fiber_loop_at(struct place *place)
{
    return next_at(place, fiber_loops);
}

const struct fiber_loop *fiber_loop_alone_at(const struct place *place)
{
    const struct fiber_loop *alone = NULL;
    for (const struct fiber_loop *loop = fiber_loops;
         loop < fiber_loops + FIBER_LOOPS && LOAD(loop->place); loop++) {
        if (LOAD(loop->place) != place || LOAD(loop->merged_into))
            continue;
        if (alone)
            return NULL;
        alone = loop;
    }
    return alone;
}

static bool has_path(const struct fiber_paths *paths, const struct symbol *path)
{
    for (size_t i = 0; i < FIBER_PARTS; i++)
        if (LOAD(paths->items[i]) == path)
            return true;
    return false;
}

static void note_heaviest(struct fiber_loop *loop, const struct symbol *path)
{
    if (!has_path(&loop->heaviest, path))
        STORE(loop->heaviest.items[ATOMIC_ADD(loop->heaviest_count, 1) % FIBER_PARTS], path);
}

/* One of the two runs the other's heaviest scope. */
static bool is_alike(const struct fiber_loop *loop, const struct fiber_paths *paths)
{
    return has_path(&loop->heaviest, paths->items[0]) || has_path(paths, LOAD(loop->main_path));
}

/* Past the limits, it is the last at the place. */
static struct fiber_loop *find_or_add_like(struct place *place, const struct fiber_paths *paths)
{
    struct fiber_loop *loop = fiber_loop_at(place);
    for (int count = 1;; count++) {
        if (!LOAD(loop->main_path))
            COMPARE_SWAP(loop->main_path, &(const struct symbol *){NULL}, paths->items[0]);
        struct fiber_loop *next =
            is_alike(loop, paths) || count == MOST_AT_A_PLACE ? NULL : next_at(place, loop + 1);
        if (!next)
            return fiber_loop_whole(loop);
        loop = next;
    }
}

/* Another at its place, in which this path has been the heaviest; or NULL. */
static struct fiber_loop *other_with(const struct fiber_loop *own, const struct symbol *path)
{
    const struct place *place = LOAD(own->place);
    for (struct fiber_loop *loop = fiber_loops;
         loop < fiber_loops + FIBER_LOOPS && LOAD(loop->place); loop++)
        if (LOAD(loop->place) == place && fiber_loop_whole(loop) != own &&
            has_path(&loop->heaviest, path))
            return fiber_loop_whole(loop);
    return NULL;
}

static void merge(struct fiber_loop *one, struct fiber_loop *other)
{
    struct fiber_loop *later = one > other ? one : other;
    COMPARE_SWAP(later->merged_into, &(struct fiber_loop *){NULL}, one > other ? other : one);
}

void fiber_loop_choose(struct marking_fiber *fiber)
{
    struct fiber_paths paths = fiber_parts_paths(&fiber->parts);
    struct fiber_loop *own = fiber_loop_whole(fiber->loop), *other = NULL;
    bool several = !marking_fiber_is_lone(fiber);
    /* One frame without scopes says nothing of its loop. */
    bool is_blank = paths.items[0] == &unscoped_path && fiber->heaviest != &unscoped_path;
    fiber->heaviest = paths.items[0];
    if (is_blank) {
        STORE_RELEASE(fiber->loop, own ? own : fiber_loop_whole(fiber_loop_at(fiber->place)));
        return;
    }
    if (!own || !LOAD(own->main_path) || (several && !fiber->is_sorted && !is_alike(own, &paths))) {
        other = own;
        own = find_or_add_like(fiber->place, &paths);
        fiber->pace = (struct pace){0};
        fiber_parts_forget_usual(&fiber->parts);
    } else if (several) {
        other = other_with(own, fiber->heaviest);
    }
    fiber->frames_like_others = other && other != own ? fiber->frames_like_others + 1 : 0;
    if (fiber->frames_like_others >= FRAMES_TO_MERGE)
        merge(own, other);
    fiber->is_sorted = true;
    STORE_RELEASE(fiber->loop, own);
}

static void start_stripe(struct fiber_stripe *stripe, uint64_t start)
{
    GUARDED;
    struct loop *loop = arena_take(&arena, BUDGET_COUNTERS, sizeof *loop);
    if (loop)
        loop->first_start = loop->last_end = start;
    STORE_RELEASE(stripe->tags, arena_take(&arena, BUDGET_COUNTERS, sizeof *stripe->tags));
    STORE_RELEASE(stripe->loop, loop);
}

/* NULL if there is none. One that gets no memory stays taken. */
static struct fiber_stripe *take_stripe(struct fiber_loop *loop, uint64_t start)
{
    for (struct fiber_stripe *stripe = loop->stripes; stripe < loop->stripes + FIBER_STRIPES;
         stripe++) {
        if (EXCHANGE(stripe->busy, true))
            continue;
        if (!stripe->loop)
            start_stripe(stripe, start);
        if (stripe->loop)
            return stripe;
    }
    return NULL;
}

bool fiber_loop_add(struct marking_fiber *fiber, bool has_parts, struct ended_frame *frame,
                    struct judgement *judgement)
{
    struct fiber_stripe *stripe = fiber->loop ? take_stripe(fiber->loop, frame->start) : NULL;
    if (!stripe)
        return false;
    *judgement = loop_judge(stripe->loop, &fiber->pace, NULL, frame);
    STORE(stripe->loop->pace.held, fiber->pace.held);
    if (LOAD(fiber->starts_late))
        ATOMIC_ADD(fiber->loop->unframed_turns, 1);
    if (has_parts && stripe->tags)
        fiber_tags_add(stripe->tags, &fiber->parts, &fiber->tags, &arena);
    loop_add(stripe->loop, frame, &fiber->tags, &arena);
    STORE_RELEASE(stripe->busy, false);
    if (judgement->by_work == DETECTOR_USUAL)
        note_heaviest(fiber->loop, fiber->heaviest);
    return true;
}
