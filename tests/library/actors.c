/* Real threads that do one thing at a time, when told to. */
#include "tests/library/actors.h"

#include "libprof/lifecycle.h"
#include "libprof/measure/frame.h"

#include <pthread.h>
#include <semaphore.h>

static struct actor {
    pthread_t thread;
    sem_t go, done;
    void (*function)(void *); /* NULL to quit */
    void *argument;
} actors[ACTORS];

static void *act(void *argument)
{
    struct actor *actor = argument;
    while (sem_wait(&actor->go) == 0 && actor->function) {
        actor->function(actor->argument);
        sem_post(&actor->done);
    }
    return NULL;
}

void actor_start(int actor, const char *name)
{
    sem_init(&actors[actor].go, 0, 0);
    sem_init(&actors[actor].done, 0, 0);
    assert_int_equal(pthread_create(&actors[actor].thread, NULL, act, &actors[actor]), 0);
    if (name)
        actor_rename(actor, name);
}

void actor_call(int actor, void (*function)(void *), void *argument)
{
    actors[actor].function = function;
    actors[actor].argument = argument;
    sem_post(&actors[actor].go);
    if (function)
        sem_wait(&actors[actor].done);
}

void actor_quit(int actor)
{
    actor_call(actor, NULL, NULL);
    pthread_join(actors[actor].thread, NULL);
}

/* Defines actor_ACTION(actor, parameter), which has it carry out the statement. */
#define ORDER(action, type, parameter, statement)                    \
    static void do_##action(void *argument)                          \
    {                                                                \
        __typeof__(type)(parameter) = *(__typeof__(type) *)argument; \
        statement;                                                   \
    }                                                                \
    void actor_##action(int actor, __typeof__(type)(parameter))      \
    {                                                                \
        actor_call(actor, do_##action, (void *)&(parameter));        \
    }

static const char places[4];

ORDER(rename, const char *, name, pthread_setname_np(pthread_self(), name))
ORDER(begin, const char *, name, prof_begin(prof_lookup(name)))
ORDER(begin_idle, const char *, name, prof_begin_idle(prof_lookup(name)))
ORDER(begin_request, const char *, name, prof_begin_request(prof_lookup(name)))
ORDER(work, uint64_t, ns, machine_work(ns))
ORDER(sleep, uint64_t, ns, machine_sleep(ns))
ORDER(note, const char *, text, prof_note("%s", text))
ORDER(enter, const void *, fiber, fiber ? prof_fiber_enter(fiber) : prof_fiber_leave())
ORDER(mark, int, place, actor_mark_here(place))

static void do_end(void *unused)
{
    (void)unused;
    prof_end();
}

void actor_end(int actor)
{
    actor_call(actor, do_end, NULL);
}

static void do_tag(void *pair)
{
    prof_tag(((const char **)pair)[0], ((const char **)pair)[1]);
}

void actor_tag(int actor, const char *key, const char *value)
{
    actor_call(actor, do_tag, (void *)(const char *[]){key, value});
}

void actor_scope(int actor, const char *name, uint64_t ns)
{
    actor_begin(actor, name);
    actor_work(actor, ns);
    actor_end(actor);
}

void actor_mark_here(int place)
{
    lifecycle_join_to_mark();
    frame_mark(&places[place]);
}
