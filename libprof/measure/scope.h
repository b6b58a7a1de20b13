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

/* Starts the scope that has just begun anew, so that what came since is its caller's time. Returns
 * the token, which may be 0. */
uint64_t scope_restart(uint64_t token);

void scope_end_block(uint64_t token);
void scope_end_statement(void);

/* These finish what fast_end has begun, and release the thread. */
void scope_end_held(struct thread *thread, uint64_t now);
void scope_flush_held(struct thread *thread, struct context *context);

/* Ends all that the calling thread has open, as it ends itself. */
void scope_end_all(void);

unsigned scope_depth(void);
void scope_unwind(unsigned keep);
