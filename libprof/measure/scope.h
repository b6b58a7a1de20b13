/* Beginning and ending scopes in the general case. */
#pragma once

#include "libprof/measure/thread.h"

/* The innermost PROF_BEGINs that were not measured and have no place on the stack. While there are
 * any, the fast path is shut or the thread is held, so that no scope begins unseen. */
extern THREAD_LOCAL unsigned scope_skipped;

/* Holds the calling thread for an event that is measured. False if it is not to be, or cannot be.
 */
bool scope_hold(unsigned *depth);

/* Both return the scope's token, which is 0 if it is not measured. `key_at` is where the fast path
 * finds the site's key. */
uint64_t scope_begin(const void *key_at, const struct symbol *site, unsigned flags);
uint64_t scope_skip(unsigned flags);

/* Starts the scope that has just begun anew, so that what came since is its caller's time; but not
 * after a preemption, which the collector may have counted. Returns the token, which may be 0. */
uint64_t scope_restart(uint64_t token);

/* The depth of the open block scope that has this token, on this thread or its fiber; or 0. */
unsigned scope_depth_of_block(const struct thread *thread, uint64_t token);

/* Notes where in the program the scope that has just begun is, and returns its token. */
uint64_t scope_note_code(uint64_t token, const void *code);

/* For an exported function that passes a begin on. Where the compiler makes no jump of that, the
 * next one takes it for the program. */
#if defined __OPTIMIZE__ && !defined __SANITIZE_THREAD__
#define PASS_ON(begin) (begin)
#else
#define PASS_ON(begin) scope_note_code(begin, __builtin_return_address(0))
#endif

void scope_end_block(uint64_t token);
void scope_end_statement(void);

/* These finish what the fast path has begun, and release the thread. `last` was the event before.
 */
uint64_t scope_log_begin(struct thread *thread, uint64_t last);
void scope_end_held(struct thread *thread, uint64_t now);
void scope_end_with_upkeep(struct thread *thread, uint64_t now); /* a tally to empty, or a record */

/* Holds the thread, charges the time up to now, and returns the depth. If it is held already, the
 * caller knows why: a signal handler has jumped out of an update for good. */
unsigned scope_hold_and_charge(struct thread *thread);

/* Makes a request of the scope that has just begun, and returns its token, which may be 0. */
uint64_t scope_start_request(uint64_t token);

/* Ends all that the calling thread has open, as it ends itself. */
void scope_end_all(void);

/* In a fiber, these count its scopes alone. */
unsigned scope_depth(void);
void scope_unwind(unsigned keep);
