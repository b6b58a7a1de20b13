/* What a thread says of its slow frames, and the queue that takes that to the collector. */
#include "libprof/measure/slow_frame.h"

#include "libprof/base/event.h"
#include "libprof/base/settings.h"

enum {
    LATEST_KEPT = 8
};

enum place_state {
    PLACE_FREE,
    PLACE_TAKEN, /* by COMPARE_SWAP, which gives the right to the report */
    PLACE_READY, /* released after the report */
};

uint64_t slow_frame_count, slow_frame_id;

static struct queue {
    struct {
        enum place_state state;
        uint64_t ticks, number; /* of its report, for choosing one to replace */
    } places[SLOW_QUEUE];
    struct slow_report *reports; /* mapped at the first */
    uint64_t numbered;
    bool listening, announced;
} queue;

void slow_queue_after_fork(void)
{
    queue = (struct queue){0};
    slow_frame_count = slow_frame_id = 0;
}

enum verdict slow_frame_verdict(const struct ended_frame *frame, bool too_much_work, bool *too_long,
                                bool warming_up, bool is_worst)
{
    uint64_t excess = saturating_sub(frame->work, frame->usual_work);
    *too_long = *too_long && 2 * excess < frame->length - frame->usual_length;
    if (settings.slow_ns) {
        *too_long = *too_long && clock_ns(frame->length) > settings.slow_ns;
        return *too_long || clock_ns(frame->work) > settings.slow_ns ? VERDICT_SLOW : VERDICT_USUAL;
    }
    if (too_much_work || *too_long)
        return VERDICT_SLOW;
    if (excess < clock_facts.ticks_per_ms)
        return VERDICT_USUAL;
    return warming_up ? VERDICT_UNJUDGED : is_worst ? VERDICT_WORST : VERDICT_USUAL;
}

static bool take(unsigned place, enum place_state state)
{
    return LOAD(queue.places[place].state) == state &&
           COMPARE_SWAP(queue.places[place].state, &state, PLACE_TAKEN);
}

/* While the collector is behind, the worst and the latest are kept. SLOW_QUEUE if there is none. */
static unsigned take_place(void)
{
    unsigned mildest = SLOW_QUEUE;
    for (unsigned place = 0; place < SLOW_QUEUE; place++) {
        if (take(place, PLACE_FREE))
            return place;
        bool old = LOAD(queue.places[place].number) + LATEST_KEPT <= LOAD(queue.numbered);
        if (old && LOAD(queue.places[place].state) == PLACE_READY &&
            (mildest == SLOW_QUEUE ||
             LOAD(queue.places[place].ticks) < LOAD(queue.places[mildest].ticks)))
            mildest = place;
    }
    return mildest < SLOW_QUEUE && take(mildest, PLACE_READY) ? mildest : SLOW_QUEUE;
}

static struct slow_report *reports(void)
{
    static struct arena arena;
    struct slow_report *none = NULL;
    if (!LOAD(queue.reports))
        COMPARE_SWAP(queue.reports, &none,
                     arena_take(&arena, BUDGET_COUNTERS, SLOW_QUEUE * sizeof *queue.reports));
    return LOAD_ACQUIRE(queue.reports);
}

struct slow_frame *slow_frame_open(const struct thread *thread, const struct ended_frame *frame,
                                   enum verdict verdict, const struct notes *notes)
{
    if (verdict == VERDICT_SLOW)
        ATOMIC_ADD(slow_frame_count, 1);
    unsigned place = reports() ? take_place() : SLOW_QUEUE;
    if (place == SLOW_QUEUE)
        return NULL;
    struct slow_report *report = &reports()[place];
    report->frame = (struct slow_frame){
        .id = verdict == VERDICT_UNJUDGED ? 0 : ATOMIC_ADD(slow_frame_id, 1),
        .monotonic_ns = clock_monotonic_ns(),
        .verdict = verdict,
        .ended = *frame,
        .thread = thread,
        .tid = thread->run.tid,
    };
    memcpy(report->frame.thread_name, thread_name(thread), THREAD_NAME_SIZE);
    report->notes.count = 0;
    notes_read(notes, frame->start, frame->end, &report->notes);
    gauges_copy(&report->gauges);
    return &report->frame;
}

void slow_frame_close(struct slow_frame *frame)
{
    unsigned place = (unsigned)((struct slow_report *)frame - reports());
    bool judged = frame->verdict != VERDICT_UNJUDGED;
    STORE(queue.places[place].ticks, slow_frame_ticks(frame));
    STORE(queue.places[place].number, ATOMIC_ADD(queue.numbered, 1));
    slow_queue_give(place, true);
    if (judged)
        slow_queue_announce();
}

struct slow_report *slow_queue_take(unsigned place)
{
    return take(place, PLACE_READY) ? &reports()[place] : NULL;
}

void slow_queue_give(unsigned place, bool stays)
{
    STORE_RELEASE(queue.places[place].state, stays ? PLACE_READY : PLACE_FREE);
}

/* Each side exchanges its own flag and then the other's, so one of them sees that the other came.
 */
bool slow_queue_listen(void)
{
    (void)EXCHANGE(queue.listening, true);
    bool announced = EXCHANGE(queue.announced, false);
    if (announced)
        STORE(queue.listening, false);
    return !announced;
}

void slow_queue_announce(void)
{
    (void)EXCHANGE(queue.announced, true);
    if (EXCHANGE(queue.listening, false))
        event_signal(&publisher_event);
}
