/* What a thread says of its slow frames and requests, and the queue that takes that to the
 * collector. Times are in ticks unless named. */
#pragma once

#include "libprof/measure/blame.h"
#include "libprof/measure/gauge.h"
#include "libprof/measure/note.h"
#include "libprof/measure/thread.h"

enum {
    SLOW_QUEUE = 32
};

struct slow_frame {
    uint64_t id, monotonic_ns;
    enum verdict verdict;
    bool by_length, judged_by_group;
    struct ended_frame ended;
    const struct symbol *request;  /* its path; NULL for a frame */
    struct place *place;           /* its loop's, if its thread takes turns at several */
    struct fiber_loop *fiber_loop; /* if it is a fiber's */
    bool was_suspended;            /* its fiber's own scopes do not explain it: any thread's may */
    struct tag_set tags;
    struct blames blames;
    bool knows_usual; /* of its blames */

    const struct thread *thread; /* which may since have been reused */
    uint32_t tid;
    char thread_name[THREAD_NAME_SIZE];
    struct group *group, *own_group; /* the collector's: its loop's, and its thread's */
};

/* A frame in the queue. */
struct slow_report {
    struct slow_frame frame;
    struct note_texts notes;
    struct gauge_values gauges;
};

/* In the whole process: those that were slow, and the last id. */
extern uint64_t slow_frame_count, slow_frame_id;

/* What a frame adds to slow_frame_count. */
static inline uint64_t slow_frame_weight(const struct ended_frame *frame, enum verdict verdict)
{
    return verdict == VERDICT_SLOW && !frame->repeats_request;
}

static inline uint64_t slow_frame_ticks(const struct slow_frame *frame)
{
    return frame->by_length ? frame->ended.length : frame->ended.work;
}

static inline uint64_t slow_frame_excess(const struct slow_frame *frame)
{
    return saturating_sub(slow_frame_ticks(frame),
                          frame->by_length ? frame->ended.usual_length : frame->ended.usual_work);
}

/* `*too_long` stays true only if that says more than the work does. */
enum verdict slow_frame_verdict(const struct ended_frame *frame, bool too_much_work, bool *too_long,
                                bool warming_up, bool is_worst);

/* Starts a report in the queue, for the caller to add its blames to; NULL if there is no room. The
 * thread must be guarded until it has closed it. */
struct slow_frame *slow_frame_open(const struct thread *thread, const struct ended_frame *frame,
                                   enum verdict verdict, const struct notes *notes);
void slow_frame_close(struct slow_frame *frame);

/* For the collector: takes back its verdict. */
void slow_frame_withdraw(struct slow_frame *frame);

/* For the collector: takes the report in this slot of the queue, or NULL. It gives it back, to
 * stay or not. */
struct slow_report *slow_queue_take(unsigned slot);
void slow_queue_give(unsigned slot, bool stays);

/* Has the next slow frame signal `publisher_event`. False if one has come since the last call. */
bool slow_queue_listen(void);

/* Signals it, if that has been asked for. */
void slow_queue_announce(void);

void slow_queue_after_fork(void);
