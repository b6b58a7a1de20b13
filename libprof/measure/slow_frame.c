/* What a thread says of its slow frames, and the queue that takes that to the collector. */
#include "libprof/measure/slow_frame.h"

#include "libprof/base/event.h"
#include "libprof/base/settings.h"

#include <sys/prctl.h>

enum {
    LATEST_KEPT = 8
};

enum slot_state {
    SLOT_FREE,
    SLOT_TAKEN, /* by COMPARE_SWAP, which gives the right to the report */
    SLOT_READY, /* released after the report */
};

uint64_t slow_frame_count, slow_frame_id;

static struct queue {
    struct {
        enum slot_state state;
        uint64_t ticks, work, number; /* of its report, for choosing one to replace */
        bool only_worst;              /* likewise */
    } slots[SLOW_QUEUE];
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

static bool take(unsigned slot, enum slot_state state)
{
    return LOAD(queue.slots[slot].state) == state &&
           COMPARE_SWAP(queue.slots[slot].state, &state, SLOT_TAKEN);
}

static unsigned slot_with_most_work(void)
{
    unsigned most = 0;
    for (unsigned slot = 1; slot < SLOW_QUEUE; slot++)
        most = LOAD(queue.slots[slot].work) > LOAD(queue.slots[most].work) ? slot : most;
    return most;
}

/* While the collector is behind, the worst and the latest are kept; and that with the most work,
 * which may have made all the others long. Of several that are only the worst so far, the mildest
 * has most likely been passed. SLOW_QUEUE if there is none. */
static unsigned take_slot(void)
{
    unsigned mildest[2] = {SLOW_QUEUE, SLOW_QUEUE}, worst_count = 0; /* of all, and of those */
    unsigned heaviest = slot_with_most_work();
    for (unsigned slot = 0; slot < SLOW_QUEUE; slot++) {
        if (take(slot, SLOT_FREE))
            return slot;
        if (slot == heaviest ||
            LOAD(queue.slots[slot].number) + LATEST_KEPT > LOAD(queue.numbered) ||
            LOAD(queue.slots[slot].state) != SLOT_READY)
            continue;
        bool only_worst = LOAD(queue.slots[slot].only_worst);
        worst_count += only_worst;
        for (unsigned *of = mildest; of <= mildest + only_worst; of++)
            if (*of == SLOW_QUEUE || LOAD(queue.slots[slot].ticks) < LOAD(queue.slots[*of].ticks))
                *of = slot;
    }
    unsigned slot = mildest[worst_count > 1];
    return slot < SLOW_QUEUE && take(slot, SLOT_READY) ? slot : SLOW_QUEUE;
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
    ATOMIC_ADD(slow_frame_count, slow_frame_weight(frame, verdict));
    unsigned slot = reports() ? take_slot() : SLOW_QUEUE;
    if (slot == SLOW_QUEUE)
        return NULL;
    struct slow_report *report = &reports()[slot];
    report->frame = (struct slow_frame){
        .id = verdict == VERDICT_UNJUDGED ? 0 : ATOMIC_ADD(slow_frame_id, 1),
        .monotonic_ns = clock_monotonic_ns(),
        .verdict = verdict,
        .ended = *frame,
        .thread = thread,
        .tid = thread->run.tid,
    };
    memcpy(report->frame.thread_name, thread_name(thread), THREAD_NAME_SIZE);
    if (thread->run.sharing.is_shared)
        prctl(PR_GET_NAME, report->frame.thread_name);
    report->notes.count = 0;
    notes_read(notes, frame->start, frame->end, &report->notes);
    gauges_copy(&report->gauges);
    return &report->frame;
}

void slow_frame_close(struct slow_frame *frame)
{
    unsigned slot = (unsigned)((struct slow_report *)frame - reports());
    bool judged = frame->verdict != VERDICT_UNJUDGED;
    STORE(queue.slots[slot].ticks, slow_frame_ticks(frame));
    STORE(queue.slots[slot].work, frame->ended.work);
    STORE(queue.slots[slot].only_worst, frame->verdict == VERDICT_WORST);
    STORE(queue.slots[slot].number, ATOMIC_ADD(queue.numbered, 1));
    slow_queue_give(slot, true);
    if (judged)
        slow_queue_announce();
}

void slow_frame_withdraw(struct slow_frame *frame)
{
    ATOMIC_ADD(slow_frame_count, -slow_frame_weight(&frame->ended, frame->verdict));
    frame->verdict = VERDICT_USUAL;
}

struct slow_report *slow_queue_take(unsigned slot)
{
    return take(slot, SLOT_READY) ? &reports()[slot] : NULL;
}

void slow_queue_give(unsigned slot, bool stays)
{
    STORE_RELEASE(queue.slots[slot].state, stays ? SLOT_READY : SLOT_FREE);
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
