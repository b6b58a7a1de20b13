/* Real threads that do one thing at a time, when told to, so that the fake clock orders them all.
 */
#pragma once

#include "tests/library/fake_machine.h"

enum {
    ACTORS = 20
};

/* A NULL name leaves it the program's. */
void actor_start(int actor, const char *name);
void actor_rename(int actor, const char *name);
void actor_quit(int actor);

/* Each returns once it has been done. */
void actor_call(int actor, void (*function)(void *), void *argument);
void actor_begin(int actor, const char *name);
void actor_begin_idle(int actor, const char *name);
void actor_begin_request(int actor, const char *name);
void actor_end(int actor);
void actor_work(int actor, uint64_t ns);
void actor_sleep(int actor, uint64_t ns);
void actor_tag(int actor, const char *key, const char *value);
void actor_note(int actor, const char *text);
void actor_enter(int actor, const void *fiber); /* NULL leaves it */

/* As if from this one of some places in the code. */
void actor_mark(int actor, int place);
void actor_mark_here(int place); /* on the calling thread */

/* A whole scope, in which it computes. */
void actor_scope(int actor, const char *name, uint64_t ns);
