/* Shares out what a thread does among the loops that it takes turns at. A loop's frame runs from
 * one mark at its place to the next, on any thread, and is counted by the thread that did its
 * work. */
#include "libprof/measure/turn.h"

#include "libprof/base/guard.h"
#include "libprof/base/loss.h"
#include "libprof/base/settings.h"
#include "libprof/measure/slow_frame.h"

#include <sys/param.h>

static void *take(struct thread *thread, size_t bytes)
{
    GUARDED;
    return arena_take(&thread->tree.arena, BUDGET_COUNTERS, bytes);
}

/* Finds or adds; TURN_LOOPS if there is no room. */
static uint32_t number_of(struct thread *thread, struct place *place)
{
    struct turns *turns = thread->run.turns;
    uint32_t number = 0;
    while (number < turns->count && turns->items[number]->place != place)
        number++;
    if (number < turns->count || number == TURN_LOOPS)
        return number;
    struct turn *turn = take(thread, sizeof *turn);
    struct loop *loop = turn ? take(thread, sizeof *loop) : NULL;
    if (!loop)
        return TURN_LOOPS;
    *turn = (struct turn){.place = place, .loop = loop};
    turns->items[number] = turn;
    STORE_RELEASE(turns->count, number + 1);
    return number;
}

/* It stays with the loop that it has served, until another has had twice as much of it. */
static void choose_owner(struct context *context, uint32_t number)
{
    const struct turn_part *parts = context->turn_parts;
    if (!context->turn || parts[number].all.self > 2 * parts[context->turn - 1].all.self)
        STORE_RELEASE(context->turn, (uint8_t)(number + 1));
}

static void add_part(struct thread *thread, struct context *context, uint32_t number)
{
    struct turn *turn = thread->run.turns->items[number];
    struct counts counts = context_part(context, UNIT_FRAME);
    if (!context->turn_parts)
        STORE_RELEASE(context->turn_parts, take(thread, TURN_LOOPS * sizeof(struct turn_part)));
    if (!context->turn_parts)
        return;
    struct turn_part *part = &context->turn_parts[number];
    if (part->frame <= turn->loop->totals.count) {
        STORE(part->ended.self, part->all.self);
        STORE(part->ended.count, part->all.count);
        STORE_RELEASE(part->frame, turn->loop->totals.count + 1);
    }
    STORE_RELEASE(part->all.self, part->all.self + counts.self);
    STORE_RELEASE(part->all.count, part->all.count + counts.count);
    choose_owner(context, number);
    if (context->turn == number + 1)
        loop_add_part_to_tags(&thread->tree, context, UNIT_FRAME, &thread->run.loop->tags);
    context_mark_dirty(context);

    *(context_idle(context) ? &turn->idle : &turn->work) += counts.self;
    blames_add_part(&turn->parts, context, UNIT_FRAME);
}

/* A wait for work is no loop's. Without a scope for it, it is the time in no scope. */
static void share_out(struct thread *thread, const struct stretch *stretch, const uint32_t sides[2])
{
    bool waits_in_scope = false;
    IDLE_FOR_EACH (context, &thread->tree, UNIT_FRAME)
        waits_in_scope |= context->awaits_work;
    RAN_FOR_EACH (context, &thread->tree, UNIT_FRAME) {
        uint32_t number = sides[stretch_owner(stretch, context) == stretch->to];
        if (number < TURN_LOOPS && (context->site ? !context->awaits_work : waits_in_scope))
            add_part(thread, context, number);
    }
}

/* The CPU time is the thread's, so it is read for the whole stretch. */
static void measure_stretch(struct thread *thread, const struct stretch *stretch,
                            const uint32_t sides[2], struct ended_frame whole)
{
    struct turn *const *turns = thread->run.turns->items;
    uint64_t work[2];
    for (size_t i = 0; i < 2; i++)
        work[i] = sides[i] < TURN_LOOPS ? turns[sides[i]]->work : 0;
    share_out(thread, stretch, sides);

    bool stands_out = settings.slow_ns;
    whole.work = 0;
    for (size_t i = 0; i < 2; i++) {
        if (sides[i] == TURN_LOOPS || (i && sides[0] == sides[1]))
            continue;
        const struct turn *turn = turns[sides[i]];
        const struct slow_detector *detector = &turn->loop->pace.work;
        uint64_t usual = detector->settled ? detector_usual(detector) : 0;
        work[i] = turn->work - work[i];
        whole.work += work[i];
        whole.usual_work += work[i] ? usual : 0;
        stands_out |= work[i] && turn->work >= usual + clock_facts.ticks_per_ms;
    }
    whole.cpu_ns = clock_ns(whole.work);
    cpu_meter_add(&thread->run.loop->cpu, &whole, whole.length, stands_out);
    for (size_t i = 0; i < 2; i++) {
        if (sides[i] == TURN_LOOPS || (i && sides[0] == sides[1]))
            continue;
        struct ended_frame *heaviest = &turns[sides[i]]->heaviest;
        if (work[i] >= heaviest->work) {
            *heaviest = whole;
            heaviest->work = work[i];
            heaviest->cpu_ns = saturating_sub(whole.cpu_ns, clock_ns(whole.work - work[i]));
        }
    }
}

/* Its timeline is of the stretch that held most of its work. */
static void report(struct thread *thread, uint32_t number, struct ended_frame frame,
                   struct judgement judgement)
{
    GUARDED;
    const struct turn *turn = thread->run.turns->items[number];
    const struct ended_frame *heaviest = &turn->heaviest;
    bool overlaps = heaviest->start < frame.end && heaviest->end > frame.start;
    frame.start = overlaps ? MAX(frame.start, heaviest->start) : heaviest->start;
    frame.end = overlaps ? MIN(frame.end, heaviest->end) : heaviest->end;
    frame.cpu_ns = heaviest->cpu_ns + clock_ns(frame.work - heaviest->work);
    frame.idle_calls = heaviest->idle_calls;
    frame.interruptions = heaviest->interruptions;
    struct slow_frame *slow = slow_frame_open(thread, &frame, judgement.verdict, thread->run.notes);
    if (!slow)
        return;
    slow->place = turn->place;
    slow->tags = thread->run.loop->tags;
    slow->by_length = judgement.by_length;
    blames_add_all(&slow->blames, &turn->parts, judgement.by_length);
    slow_frame_close(slow);
}

static void end_turn(struct thread *thread, uint32_t number)
{
    struct turn *turn = thread->run.turns->items[number];
    struct loop *loop = turn->loop;
    struct ended_frame frame = {.start = turn->start, .work = turn->work};
    frame.end = place_time_of(turn->place, turn->ends_at);
    frame.end = frame.end ? frame.end : frame.start + detector_usual(&loop->pace.length);
    frame.length = MAX(saturating_sub(frame.end, frame.start), frame.work);
    if (!loop->totals.count)
        loop->first_start = frame.start;
    struct judgement judgement = loop_judge(loop, &loop->pace, NULL, &frame);
    loop_add(loop, &frame, &thread->run.loop->tags, &thread->tree.arena);
    /* The wait for a turn makes no frame slow. */
    bool only_waited = judgement.by_length && 2 * (turn->work + turn->idle) < frame.length;
    if (judgement.verdict != VERDICT_USUAL && !only_waited)
        report(thread, number, frame, judgement);
    turn->ends_at = turn->work = turn->idle = turn->parts.count = turn->heaviest.work = 0;
}

static void end_due_turns(struct thread *thread)
{
    const struct turns *turns = thread->run.turns;
    for (uint32_t i = 0; i < turns->count; i++)
        if (turns->items[i]->ends_at &&
            turns->items[i]->ends_at <= LOAD_ACQUIRE(turns->items[i]->place->marks))
            end_turn(thread, i);
}

/* Work after a mark counts only if the mark did. */
static uint32_t side_of_start(struct thread *thread, struct place *from)
{
    uint32_t number = number_of(thread, from);
    bool counts = number < TURN_LOOPS &&
                  (thread->run.turns->items[number]->ends_at || !stretch_marks_first(from));
    return counts ? number : TURN_LOOPS;
}

void turns_mark(struct thread *thread, struct stretch stretch, struct ended_frame whole)
{
    if (!thread->run.turns)
        STORE_RELEASE(thread->run.turns, take(thread, sizeof *thread->run.turns));
    struct place *place = stretch.to = stretch.to ? place_loop(stretch.to) : NULL;
    uint32_t number = thread->run.turns && place ? number_of(thread, place) : TURN_LOOPS;
    if (number == TURN_LOOPS) {
        loss_note(LOSS_CALLS);
        return;
    }
    bool is_whole = place_is_apart(stretch.from);
    if (is_whole) {
        stretch.from = place_loop(stretch.from);
        stretch_learn(&stretch);
        uint32_t start = side_of_start(thread, stretch.from);
        uint32_t end = LOAD(place->marks) ? number : TURN_LOOPS; /* a first mark ends no frame */
        measure_stretch(thread, &stretch, (uint32_t[]){start, stretch.from == place ? start : end},
                        whole);
    }

    struct turn *turn = thread->run.turns->items[number];
    uint64_t mark = place_add_mark(place, whole.end);
    bool marks_first = stretch_marks_first(place);
    if (!marks_first && is_whole && mark > 1 && !turn->ends_at) {
        turn->start = place_time_of(place, mark - 1);
        turn->ends_at = mark;
    }
    end_due_turns(thread);
    if (marks_first) {
        turn->start = whole.end;
        turn->ends_at = mark + 1;
    }
}
