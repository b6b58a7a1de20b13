/* Requests: scopes whose every call is a unit of its own, as a frame is. The thread must be held
 * for each of these. Times are in ticks. */
#pragma once

#include "libprof/measure/blame.h"
#include "libprof/measure/thread.h"

/* An open one. It goes with its fiber, if it has one. */
struct request {
    struct long_turns *long_turns; /* in a fiber, once it has had one */
    union {
        struct request *outer; /* the thread's own, from inside which its fiber was resumed */
        uint64_t suspended_at; /* profile time, while it is */
    };
    unsigned depth;       /* of its scope */
    struct own_tags tags; /* while it is set aside */
    bool suspended_idle;  /* whether `suspended_in` is an idle scope */
    struct notes *notes;

    /* From its earlier turns, if it has been suspended. */
    uint64_t idle, suspended;
    uint64_t awaiting; /* the part of `suspended` in scopes that are not idle */
    const struct symbol *suspended_in;
    struct blames parts;
};

_Static_assert(sizeof(struct request) <= 4UL * POOL_SMALLEST, "or each would take twice that");

/* The scope at this depth has just begun. Inside another request it stays a plain scope. True if
 * this took system calls, as a thread's first may. */
bool request_start(struct thread *thread, unsigned depth);

/* The scope of the thread's request has just been counted. */
void request_end(struct thread *thread);

/* The thread's request leaves with its fiber, whose innermost scope is at `depth`. */
struct request *request_suspend(struct thread *thread, unsigned depth);

/* It is back, with its own depth set, and its fiber's scopes open up to `depth`. */
void request_resume(struct thread *thread, struct request *request, unsigned depth);

/* The calling thread takes it to other counters, with its scopes open up to `depth`. It is in no
 * fiber. */
void request_move(struct thread *from, struct thread *to, unsigned depth);

/* For a suspended one that will never end. The thread may be NULL, and need not be held. */
void request_discard(struct thread *thread, struct request *request);

void request_after_fork(void);
