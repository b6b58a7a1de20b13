/* Ends one frame and begins the next. Unless it has tags or stands out, that touches only the
 * contexts that are open or idle. */
#include "libprof/measure/frame.h"

#include "libprof/base/guard.h"
#include "libprof/measure/cost.h"
#include "libprof/measure/fiber.h"
#include "libprof/measure/fiber_mark.h"
#include "libprof/measure/marking_fiber.h"
#include "libprof/measure/resync.h"
#include "libprof/measure/scope.h"
#include "libprof/measure/slow_frame.h"
#include "libprof/measure/turn.h"
#include "libprof/measure/usual.h"

enum {
    BRIEF_FRAMES_IN_MS = 8, /* of frames briefer than that, only one mark in so many is timed: */
    BRIEF_MARKS_TIMED = 16,
    BOTH_EDGES = PROF_FRAME_END_ | PROF_FRAME_BEGIN_,
    NAME_KEPT_MS = 1000, /* between its frames */
};

static const char guessed; /* the series of guessed marks; that of named ones is their name */
static bool program_marks; /* any thread sets it; it orders nothing */

static void report(struct thread *thread, struct ended_frame frame, enum verdict verdict,
                   bool by_length)
{
    GUARDED;
    const struct loop *loop = thread->run.loop;
    bool is_event_loop = frame.work < frame.length && !pace_is_steady(&loop->pace);
    frame.repeats_request =
        is_event_loop && loop->slow_since == frame.start && 2 * loop->slow_work > frame.work;
    handover_narrow(&loop->handover, &frame);
    struct slow_frame *slow = slow_frame_open(thread, &frame, verdict, thread->run.notes);
    if (!slow)
        return;
    slow->by_length = by_length;
    slow->tags = loop->tags;
    slow->knows_usual = verdict != VERDICT_UNJUDGED && loop->usual_frames >= DETECTOR_WARM_UP;
    usual_compare(&thread->tree, loop->usual_frames, by_length, &slow->blames);
    slow_frame_close(slow);
}

static void follow_up(struct thread *thread, struct ended_frame *frame, struct judgement judgement)
{
    struct loop *loop = thread->run.loop;
    cpu_meter_add(&loop->cpu, frame, frame->length, judgement.verdict != VERDICT_USUAL);
    if (judgement.verdict != VERDICT_USUAL)
        report(thread, *frame, judgement.verdict, judgement.by_length);

    /* The first frames are apt to load things. Under PROF_SLOW_MS a slow frame may yet be usual. */
    if (judgement.by_work == DETECTOR_CHANGED || (judgement.warming_up && loop->pace.work.settled))
        usual_start_anew(&thread->tree, loop->usual_frames);
    else if (judgement.by_work == DETECTOR_SLOW || judgement.by_length)
        usual_skip_frame(&thread->tree);
    else if (!judgement.warming_up)
        usual_count_frame(&thread->tree, &loop->usual_frames);
}

static void note_place(struct loop *loop, const void *place)
{
    for (size_t i = 0; i < LOOP_PLACES && loop->places[i] != place; i++) {
        if (!loop->places[i]) {
            STORE(loop->places[i], place);
            return;
        }
    }
}

/* The time in which the root only waited for the loop to come back is in no frame. */
static void leave_out_of_root(struct context *root, uint64_t ticks)
{
    OWNER_ADD(root->unframed.self, ticks);
    STORE_RELEASE(root->frame_mark.self, root->frame_mark.self + ticks);
    root->older.self += ticks;
    root->newer.self += ticks;
}

/* Timing a mark takes a reading of the counter, which is much beside a brief frame. */
static void count_own_cost(const struct thread *thread, uint64_t length, uint32_t contexts)
{
    bool brief = length < clock_facts.ticks_per_ms / BRIEF_FRAMES_IN_MS;
    if (!brief || thread->run.loop->totals.count % BRIEF_MARKS_TIMED == 0)
        cost_add_since(thread->last, contexts, brief ? BRIEF_MARKS_TIMED : 1);
}

/* True if the thread takes turns at several loops, and the mark has gone to one of those. `from` is
 * NULL if no frame ends. */
ALWAYS_INLINE bool mark_turn(struct thread *thread, struct stretch stretch,
                             const struct ended_frame *whole)
{
    struct place *from = stretch.from, *to = stretch.to;
    if (thread->run.turns || place_is_apart(from) || place_is_apart(to)) {
        turns_mark(thread, stretch, *whole);
        STORE(thread->run.loop->handover.place, to);
        STORE(thread->run.loop->last_end, whole->end);
        return true;
    }
    if (!to || thread->run.loop->is_named)
        return false;
    if (from && from != to)
        place_note_switch(from, to, thread);
    if (from && (LOAD(from->marks_to_study) || LOAD(to->marks_to_study)))
        stretch_learn(&stretch);
    if (LOAD(to->marks_to_study))
        place_study(to, stretch.tree, whole->end);
    return false;
}

static void add_frame(struct thread *thread, struct place *place, struct ended_frame *frame)
{
    struct context_tree *tree = &thread->tree;
    struct loop *loop = thread->run.loop;
    frame->work = saturating_sub(frame->length, context_idle_part(tree, UNIT_FRAME));
    uint64_t waited = handover_mark(thread, place, frame);
    if (waited)
        leave_out_of_root(tree->root, waited);
    if (loop->tags.count)
        loop_add_parts_to_tags(tree, UNIT_FRAME, &loop->tags);
    struct judgement judgement = loop_judge(loop, &loop->pace, tree, frame);
    handover_share_pace(thread);
    struct ended_frame with_gap = *frame;
    with_gap.length += loop->gap;
    loop_add(loop, &with_gap, &loop->tags, &tree->arena);
    follow_up(thread, frame, judgement);
}

static void end_frame(struct thread *thread, unsigned depth, const void *address)
{
    struct context_tree *tree = &thread->tree;
    struct loop *loop = thread->run.loop;
    uint64_t sequence = loop->sequence | 1;
    STORE(loop->sequence, sequence);
    FENCE_STORES(); /* pairs with the collector's fence before it reads the sequence again */

    struct ended_frame frame = {.start = loop->last_end, .end = thread_profile_time(thread)};
    frame.length = saturating_sub(frame.end, frame.start);
    struct place *place = place_at(address, loop->handover.place, frame.end);
    note_place(loop, address);
    if (place && !loop->totals.count && !loop->handover.turn.is_last)
        ATOMIC_ADD(place->lasting_threads, 1);
    tag_set_update(&loop->tags, &loop->tag_version);
    struct stretch stretch = {tree, loop->handover.place, place, depth, loop->handover.turn.work};
    if (!mark_turn(thread, stretch, &frame))
        add_frame(thread, place, &frame);

    uint32_t contexts = tree->units[UNIT_FRAME].count;
    thread_start_unit(thread, UNIT_FRAME, 0, depth);
    STORE_RELEASE(loop->sequence, sequence + 1);
    loop->marks_refused = 0;
    loop->handover.turn.work = 0;
    count_own_cost(thread, frame.length, contexts);
}

/* At the first mark, and the first after marks were missed in a pause: what came before belongs
 * to no frame. */
static void begin_framing(struct thread *thread, unsigned depth, const void *address)
{
    GUARDED;
    struct context_tree *tree = &thread->tree;
    struct loop *loop = thread->run.loop;
    uint64_t now = thread_profile_time(thread);
    if (loop) {
        RAN_FOR_EACH (context, tree, UNIT_FRAME) {
            OWNER_ADD(context->unframed.self, context_part(context, UNIT_FRAME).self);
            OWNER_ADD(context->unframed.count, context_part(context, UNIT_FRAME).count);
        }
        usual_skip_frame(tree);
        cpu_meter_start(&loop->cpu, tree);
    } else {
        loop = loop_new(tree, now);
        if (!loop)
            return;
        resync_note_mark(now);
        context_tree_leave_unframed(tree);
    }
    struct place *place = place_at(address, loop->handover.place, now);
    tag_set_update(&loop->tags, &loop->tag_version);
    STORE(loop->last_end, now);
    STORE(loop->in_frame, true);
    thread_start_unit(thread, UNIT_FRAME, 0, depth);
    STORE_RELEASE(thread->run.saw_first_mark, true);
    STORE_RELEASE(thread->run.loop, loop);
    handover_mark(thread, place, &(struct ended_frame){.end = now});
    mark_turn(thread, (struct stretch){.tree = tree, .to = place, .depth = depth},
              &(struct ended_frame){.end = now});
}

static void open_frame_since_birth(struct thread *thread, unsigned depth)
{
    thread_start_unit(thread, UNIT_FRAME, 0, depth);
    CONTEXT_FOR_EACH (context, &thread->tree) {
        context_join_units(&thread->tree, context);
        STORE(context->frame_mark.self, context->unframed.self);
        STORE(context->frame_mark.count, context->unframed.count);
    }
}

static void count_next_as(struct thread *thread, struct loop *loop, struct open_turn turn)
{
    struct context *root = thread->tree.root;
    leave_out_of_root(root, context_part(root, UNIT_FRAME).self - turn.unscoped);
    loop->handover.turn = turn;
}

/* A loop that moves between threads has an open frame even if this thread has none, as at its first
 * mark. */
static void take_over_frame(struct thread *thread, unsigned depth, const void *address)
{
    struct loop *loop = thread->run.loop;
    struct place *place = place_find(address, thread_profile_time(thread));
    uint64_t start = handover_mark_before(thread, place);
    if (start <= LOAD(resync_paused_at))
        return;
    GUARDED;
    if (!loop)
        open_frame_since_birth(thread, depth);
    struct open_turn turn = handover_first_turn(thread, start);
    if (!turn.work || !(loop = loop ? loop : loop_new(&thread->tree, start)))
        return;
    if (!thread->run.loop)
        loop->cpu = (struct cpu_meter){.tree = &thread->tree}; /* from the thread's start */
    count_next_as(thread, loop, turn);
    STORE(loop->handover.place, place);
    STORE(loop->last_end, start);
    STORE(loop->in_frame, true);
    STORE_RELEASE(thread->run.loop, loop);
}

static void miss_mark(struct thread *thread)
{
    struct loop *loop = thread ? thread->run.loop : NULL;
    if (!loop)
        return;
    if (LOAD(resync_paused))
        STORE(loop->in_frame, false);
    /* Mark after mark does not come from signal handlers: one has jumped out of an update. */
    if (thread_held(thread) && ++loop->marks_refused > 1)
        thread_release(thread, thread_depth(thread));
}

static void set_series(struct loop *loop, const void *series)
{
    loop->series = series;
    STORE(loop->is_named, series && series != &guessed);
}

/* A thread has one series of frames. prof_frame's wins, and then the first name, unless that is
 * used only now and then. A frame that one series has begun is never ended by another. */
static bool take_series(struct loop *loop, const void *series, uint64_t now)
{
    bool rests = !loop->in_frame && now - loop->last_end > NAME_KEPT_MS * clock_facts.ticks_per_ms;
    if (series && loop->series != &guessed && !(loop->series && rests))
        return false;
    set_series(loop, series);
    STORE(loop->gap, 0);
    STORE(loop->in_frame, false);
    STORE(loop->last_end, now);
    return true;
}

static void cross_edges(struct thread *thread, unsigned depth, const void *place, unsigned edges)
{
    struct loop *loop = thread->run.loop;
    if (loop && loop->in_frame && edges & PROF_FRAME_END_) {
        end_frame(thread, depth, place);
        STORE(loop->in_frame, edges == BOTH_EDGES);
    } else if (edges & PROF_FRAME_BEGIN_) {
        if (loop && edges != BOTH_EDGES)
            STORE(loop->gap, saturating_sub(thread_profile_time(thread), loop->last_end));
        begin_framing(thread, depth, place);
    }
}

/* True if the mark is no longer the thread's own, but only its fiber's. At a place where the thread
 * also marks in its own code, it keeps its loop, whichever fibers that goes through. */
static bool mark_for_fiber(struct thread *thread, unsigned depth, const void *address,
                           struct place **counted)
{
    const struct marking_fiber *fiber = thread->run.marking_fiber;
    bool is_threads = thread->run.loop && thread->run.loop->own_address == address &&
                      !marking_fiber_counts(fiber);
    if (thread->fiber.floor && !is_threads)
        *counted = fiber_mark(thread, depth, fiber_current(), address);
    if (place_counts_fibers(*counted))
        return true;
    if (thread->run.loop && !thread_loop(thread))
        STORE(thread->run.loop->in_frame, false);
    return false;
}

/* A thread that has marked in its own code never gives its loop up to its fibers. */
static void note_marker(struct loop *loop, const void *own_address, struct place *fibers_at)
{
    loop->own_address = own_address ? own_address : loop->own_address;
    STORE(loop->fibers_at, loop->own_address ? NULL : fibers_at);
}

static void mark(const void *place, const void *series, unsigned edges)
{
    struct thread *thread = thread_self;
    unsigned depth;
    if (series != &guessed && !LOAD(program_marks))
        STORE(program_marks, true);
    if (!scope_hold(&depth)) {
        miss_mark(thread);
        return;
    }
    uint64_t now = resync_if_stale(thread, &depth, clock_ticks());
    thread_charge(thread, depth, now);
    struct place *fibers_at = NULL;
    if (!series && mark_for_fiber(thread, depth, place, &fibers_at)) {
        thread_release(thread, depth);
        return;
    }
    struct loop *loop = thread->run.loop;
    bool same_series = !loop || loop->series == series;
    if (same_series && !(loop && loop->in_frame) && edges == BOTH_EDGES && series != &guessed)
        take_over_frame(thread, depth, place);
    if (same_series || take_series(loop, series, thread_profile_time(thread)))
        cross_edges(thread, depth, place, edges);
    if (!loop && thread->run.loop)
        set_series(thread->run.loop, series);
    if (thread->run.loop && !series)
        note_marker(thread->run.loop, thread->fiber.floor ? NULL : place, fibers_at);
    thread_release(thread, depth);
}

void frame_mark(const void *place)
{
    mark(place, NULL, BOTH_EDGES);
}

void frame_mark_named(const void *name, unsigned edges)
{
    mark(name, name, edges);
}

void frame_mark_guessed(const void *place)
{
    mark(place, &guessed, BOTH_EDGES);
}

/* Where one thread after another marks only once, as with a thread for each request, each one's
 * life is a frame. */
static bool lived_one_frame(const struct thread *thread)
{
    const struct loop *loop = thread->run.loop;
    struct place *place = loop->handover.place;
    if (!place || loop->series || loop->totals.count || thread->tree.count == 1 ||
        thread->run.turns || place_is_apart(place) || handover_moves(&loop->handover))
        return false;
    uint64_t first_end = 0;
    COMPARE_SWAP(place->first_lone_end, &first_end, clock_profile_time());
    ATOMIC_ADD(place->lone_threads, 1);
    return first_end && thread->run.born > first_end &&
           LOAD(place->lone_threads) > LOAD(place->lasting_threads);
}

static void end_only_frame(struct thread *thread)
{
    struct loop *loop = thread->run.loop;
    unsigned depth = scope_hold_and_charge(thread);
    CONTEXT_FOR_EACH (context, &thread->tree) {
        STORE(context->unframed.self, 0);
        STORE(context->unframed.count, 0);
    }
    open_frame_since_birth(thread, depth);
    loop->first_start = thread->run.born;
    STORE(loop->last_end, thread->run.born);
    loop->cpu = (struct cpu_meter){.tree = &thread->tree};
    loop->handover.turn.is_last = true;
    end_frame(thread, depth, LOAD(loop->handover.place->address));
    thread_release(thread, depth);
}

void frame_end_thread(void)
{
    struct thread *thread = thread_self;
    struct loop *loop = thread_loop(thread);
    if (!loop || !loop->in_frame || loop->series == &guessed)
        return;
    if (lived_one_frame(thread)) {
        end_only_frame(thread);
        return;
    }
    struct open_turn turn = handover_last_turn(thread);
    if (!turn.work)
        return;
    unsigned depth = scope_hold_and_charge(thread);
    count_next_as(thread, loop, turn);
    end_frame(thread, depth, LOAD(loop->handover.place->address));
    thread_release(thread, depth);
}

void frame_stop_guessing(void)
{
    struct loop *loop = thread_self ? thread_self->run.loop : NULL;
    if (loop && loop->series == &guessed)
        STORE(loop->in_frame, false);
}

bool frame_program_marks(void)
{
    return LOAD(program_marks);
}
