/* A loop that moves between threads. */
#include "libprof/measure/handover.h"

#include "libprof/measure/stretch.h"
#include "libprof/measure/thread.h"

#include <sys/param.h>

enum {
    MOST_UNLIKE_FRAMES = 8, /* in a row */
    MOST_TRUST = 16,        /* it gains one for a turn like the last, and loses one for another */
    TRUST_LOST = 4,         /* for a frame that was no turn */
    OWN_BEATS = 3,          /* in a row */
};

static bool loop_moves(const struct place *place)
{
    return place && LOAD(place->has_moved) && !LOAD(place->side_by_side);
}

static const struct symbol *heaviest_path(const struct context_tree *tree)
{
    const struct symbol *heaviest = NULL;
    uint64_t most = 0;
    RAN_FOR_EACH (context, tree, UNIT_FRAME) {
        uint64_t self = context_part(context, UNIT_FRAME).self;
        if (self > most && context != tree->root && !context_idle(context)) {
            heaviest = context->path;
            most = self;
        }
    }
    return heaviest;
}

/* Returns whether the loop is still taken to move. In a steady one, a hitch may make one frame look
 * otherwise. A server's turns are uneven, and its first overlap is the proof. */
static bool weigh_evidence(struct place *place, bool was_turn, bool was_even)
{
    int trust = LOAD(place->trust) + (!was_turn ? -TRUST_LOST : was_even ? 1 : -1);
    STORE(place->trust, (uint8_t)MIN(MAX(trust, 0), MOST_TRUST));
    if (!was_turn && trust < 0)
        STORE(place->side_by_side, true);
    return was_turn || trust >= 0;
}

/* How far the gap before this turn differs from the one before the last, on any thread. */
static uint64_t take_unevenness(struct place *place, uint64_t turn, uint64_t scoped)
{
    uint64_t unevenness = saturating_sub(distance(turn, LOAD(place->last_turn)),
                                         distance(scoped, LOAD(place->last_scoped)));
    unevenness = LOAD(place->last_turn) ? unevenness : 0;
    STORE(place->last_turn, turn);
    STORE(place->last_scoped, scoped);
    return unevenness > turn / 4 ? unevenness : 0;
}

/* Its own marks come far more evenly than the loop's, as a room's do that never meets the others.
 */
static bool keeps_own_beat(struct handover *own, uint64_t since_own, uint64_t unevenness)
{
    bool on_beat = 8 * distance(since_own, own->since_own) < unevenness;
    own->since_own = since_own;
    own->beats = on_beat ? own->beats + 1 : 0;
    return own->beats >= OWN_BEATS;
}

/* Threads that take turns run the same scopes, but for a frame now and then. */
static bool runs_the_same(const struct thread *thread, struct place *place)
{
    const struct symbol *others = LOAD_ACQUIRE(place->heaviest);
    bool alike = !others || context_of_path(&thread->tree, others);
    unsigned unlike_before = LOAD(place->unlike_frames);
    STORE(place->unlike_frames, (uint8_t)(alike ? 0 : unlike_before + 1));
    if (unlike_before >= MOST_UNLIKE_FRAMES)
        STORE(place->side_by_side, true);
    return unlike_before < MOST_UNLIKE_FRAMES &&
           (alike || (thread->run.loop->pace.work.settled && !unlike_before));
}

/* They also leave each other time for those scopes, and do not sleep to keep a pace of their own.
 */
static uint64_t leave_out_others_turns(struct thread *thread, uint64_t turn,
                                       struct ended_frame *frame)
{
    struct handover *own = &thread->run.loop->handover;
    uint64_t unscoped = context_part(thread->tree.root, UNIT_FRAME).self;
    uint64_t scoped = saturating_sub(frame->work, unscoped);
    uint64_t elsewhere = saturating_sub(frame->length, MAX(turn, scoped));
    bool overlaps = !scoped || turn < scoped - scoped / 4;
    bool alike = runs_the_same(thread, own->place);
    bool waited_turn = unscoped + pace_waited_for_work(&thread->tree) >= elsewhere / 2;
    uint64_t unevenness = take_unevenness(own->place, turn, scoped);
    bool was_turn = !keeps_own_beat(own, frame->length, unevenness) && !overlaps && waited_turn;
    if ((!alike && !overlaps) || !weigh_evidence(own->place, was_turn, !unevenness) || !alike)
        return 0;
    STORE(own->place->has_moved, true);
    own->waits_in_scope |= waited_turn && unscoped < elsewhere / 2;
    uint64_t waited = own->waits_in_scope ? 0 : MIN(elsewhere, unscoped);
    frame->work -= waited;
    frame->length = MAX(frame->length - elsewhere, frame->work);
    return waited;
}

static uint64_t active_since(const struct thread *thread, uint64_t profile_time)
{
    return saturating_sub(LOAD(thread->last) - LOAD(thread->run.offset), profile_time);
}

/* Tells the other thread for how long it went on after its mark, and returns the time since. One
 * that has ended has counted as much of that as it says. */
static uint64_t end_others_turn(struct thread *other, uint64_t mark, uint64_t since_mark)
{
    if (LOAD_ACQUIRE(other->state) != THREAD_LIVE)
        return saturating_sub(since_mark, LOAD(other->run.turn_after_mark));
    if (LOAD(other->run.born) > mark)
        return since_mark; /* it is a later thread, in the same struct */
    uint64_t after_mark = MIN(active_since(other, mark), since_mark);
    STORE(other->run.turn_after_mark, after_mark);
    return since_mark - after_mark;
}

static void take_shared_pace(struct pace *pace, const struct place *place)
{
    if (!loop_moves(place) || !LOAD(place->pace.mean_sum))
        return;
    pace->length.settled = true;
    pace->length.mean_sum = LOAD(place->pace.mean_sum);
    pace->length.deviation_sum = LOAD(place->pace.deviation_sum);
    pace->steadiness = LOAD(place->pace.steadiness);
}

void handover_share_pace(const struct thread *thread)
{
    const struct pace *pace = &thread->run.loop->pace;
    struct place *place = thread->run.loop->handover.place;
    if (!loop_moves(place) || !pace->length.settled)
        return;
    STORE(place->pace.mean_sum, pace->length.mean_sum);
    STORE(place->pace.deviation_sum, pace->length.deviation_sum);
    STORE(place->pace.steadiness, pace->steadiness);
}

static uint64_t take_over(struct thread *thread, const struct place *latest,
                          struct ended_frame *frame)
{
    struct loop *loop = thread->run.loop;
    struct handover *own = &loop->handover;
    struct thread *other = LOAD(latest->marker);
    uint64_t mark = LOAD(latest->marked_at), since_other = saturating_sub(frame->end, mark);
    take_shared_pace(&loop->pace, own->place);
    if (!other || (frame->length && since_other >= frame->length && !own->turn.work))
        return 0;
    uint64_t lead = end_others_turn(other, mark, since_other), waited = 0;
    if (!frame->length) {
        own->first_lead = lead;
        return 0;
    }
    own->after_mark = own->turn.work ? 0 : LOAD(thread->run.turn_after_mark);
    if (own->turn.work)
        frame->length = MAX(lead, frame->work);
    else
        waited = leave_out_others_turns(thread, lead + own->after_mark, frame);
    if (LOAD(own->place->left_over))
        frame->length += EXCHANGE(own->place->left_over, 0);
    return waited;
}

uint64_t handover_mark(struct thread *thread, struct place *place, struct ended_frame *frame)
{
    struct handover *own = &thread->run.loop->handover;
    STORE(own->place, place);
    if (own->turn.work) {
        frame->work = own->turn.work;
        frame->length = own->turn.length;
    }
    if (own->turn.is_last)
        frame->end = frame->start + frame->length;
    if (!place || LOAD(place->side_by_side) || own->turn.is_last)
        return 0;
    const struct place *latest = place_latest(place);
    bool has_moved = LOAD(latest->marker) != thread;
    if (frame->length && (has_moved || !thread->run.loop->pace.work.settled))
        own->heaviest = heaviest_path(&thread->tree);
    uint64_t waited = has_moved ? take_over(thread, latest, frame) : 0;
    STORE(thread->run.turn_after_mark, 0);
    STORE(place->marker, thread);
    STORE(place->marked_at, frame->end);
    if (own->heaviest || !loop_moves(place))
        STORE_RELEASE(place->heaviest, own->heaviest);
    return waited;
}

uint64_t handover_mark_before(const struct thread *thread, struct place *place)
{
    if (!place_is_apart(place)) {
        const struct symbol *usual = loop_moves(place) ? LOAD_ACQUIRE(place->heaviest) : NULL;
        bool alike = usual && context_of_path(&thread->tree, usual);
        return alike ? LOAD(place_latest(place)->marked_at) : 0;
    }
    place = place_loop(place);
    return stretch_marks_first(place) ? 0 : place_time_of(place, LOAD_ACQUIRE(place->marks));
}

/* Its time in no scope is work if it cannot have been a wait for the turn, and fits. */
static struct open_turn turn_of(const struct context_tree *tree, uint64_t length, bool has_waited)
{
    struct open_turn turn = {.work = context_scoped_work(tree), .length = length};
    uint64_t unscoped = context_part(tree->root, UNIT_FRAME).self;
    turn.unscoped = turn.work && !has_waited && turn.work + unscoped <= length ? unscoped : 0;
    turn.work += turn.unscoped;
    return turn;
}

/* After a pause, it may have been in a wait that began unseen. */
struct open_turn handover_first_turn(const struct thread *thread, uint64_t mark_before)
{
    bool has_waited = thread->run.loop ||
                      (thread->run.born < mark_before && !pace_waited_for_work(&thread->tree));
    uint64_t length = saturating_sub(thread_profile_time(thread), mark_before);
    struct open_turn turn = turn_of(&thread->tree, length, has_waited);
    return turn.work <= length ? turn : (struct open_turn){0};
}

/* What follows a mark in mid-turn has been counted with the turn before, unless it is a hitch. A
 * scope that is new to the thread is its shutdown. */
static bool ran_a_frame(const struct thread *thread, const struct place *place)
{
    const struct symbol *usual = LOAD_ACQUIRE(place->heaviest);
    uint64_t usual_length = detector_usual(&thread->run.loop->pace.length);
    RAN_FOR_EACH (context, &thread->tree, UNIT_FRAME) {
        struct counts part = context_part(context, UNIT_FRAME);
        bool is_hitch =
            part.self > 2 * usual_length && context->count > part.count && !context->awaits_work;
        if (part.count && (context->path == usual || is_hitch))
            return true;
    }
    return false;
}

struct open_turn handover_last_turn(struct thread *thread)
{
    const struct loop *loop = thread->run.loop;
    struct place *place = loop->handover.place;
    if (!loop_moves(place) || place_is_apart(place))
        return (struct open_turn){0};
    uint64_t after_mark = LOAD(thread->run.turn_after_mark);
    after_mark = after_mark || LOAD(place_latest(place)->marker) != thread
                     ? after_mark
                     : active_since(thread, loop->last_end);
    STORE(thread->run.turn_after_mark, after_mark);
    if (!ran_a_frame(thread, place)) {
        ATOMIC_ADD(place->left_over, MIN(after_mark, detector_usual(&loop->pace.length)));
        return (struct open_turn){0};
    }
    struct open_turn turn = turn_of(&thread->tree, after_mark, false);
    turn.length = MAX(loop->handover.first_lead + after_mark, turn.work);
    turn.work = MAX(turn.work, 1);
    turn.is_last = true;
    return turn;
}

void handover_narrow(const struct handover *handover, struct ended_frame *frame)
{
    if (frame->end - frame->start <= frame->length)
        return;
    if (handover->after_mark > frame->length / 2)
        frame->end = frame->start + frame->length;
    else
        frame->start = frame->end - frame->length;
}

bool handover_has_moved_on(const struct handover *handover, uint64_t since)
{
    const struct place *place = LOAD(handover->place);
    return place && !LOAD(place->side_by_side) && LOAD(place_latest(place)->marked_at) > since;
}

bool handover_moves(const struct handover *handover)
{
    return loop_moves(LOAD(handover->place));
}
