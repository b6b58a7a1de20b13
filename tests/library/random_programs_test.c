/* Random programs on real threads and a fake clock, against the oracle: nesting, recursion, scopes
 * outside their path's parent, scopes open across windows, idle scopes, threads that end, pauses,
 * and jumps of the counter. */
#include "libprof/lifecycle.h"
#include "libprof/measure/frame.h"
#include "tests/library/fake_machine.h"
#include "tests/library/oracle.h"
#include "tests/support/random.h"

#include <pthread.h>
#include <semaphore.h>

enum {
    SEEDS = 40,
    STEPS = 260,
};

/* Even ones are entered through handles, odd ones as PROF_SCOPE does it. */
static const char *const names[] = {"/A",   "/A/B", "/A/B/C", "/Lib/Copy", "step",
                                    "step", "x/y",  "/A",     "/Wait",     "/A/Wait"};
enum {
    FIRST_IDLE_NAME = 8
};
static struct prof_site sites[COUNT_OF(names)];

static const char *const thread_names[ORACLE_THREADS] = {"main", "audio", "main", "worker",
                                                         "worker"};

enum order {
    BEGIN,
    END,
    FRAME,
    QUIT,
};

static struct actor {
    pthread_t thread;
    sem_t go;
    enum order order;
    int site, depth;
    bool idle;
    uint64_t tokens[ORACLE_MAX_DEPTH];
} actors[ORACLE_THREADS];

static sem_t done;

static void begin(struct actor *actor)
{
    uint64_t *token = &actor->tokens[actor->depth++];
    *token = 0;
    if (actor->site % 2)
        *token = prof_site_begin(&sites[actor->site]);
    else
        (actor->idle ? prof_begin_idle : prof_begin)(prof_lookup(names[actor->site]));
}

/* Each loop has its own place in the code. */
static void mark(int loop)
{
    lifecycle_join();
    frame_mark(&thread_names[loop]);
}

static void *act(void *argument)
{
    struct actor *actor = argument;
    pthread_setname_np(pthread_self(), thread_names[actor - actors]);
    while (sem_wait(&actor->go) == 0 && actor->order != QUIT) {
        if (actor->order == BEGIN)
            begin(actor);
        else if (actor->order == FRAME)
            mark((int)(actor - actors));
        else if (actor->tokens[--actor->depth])
            prof_block_end(actor->tokens[actor->depth]);
        else
            prof_end();
        sem_post(&done);
    }
    return NULL;
}

static void start_actor(int thread)
{
    actors[thread].depth = 0;
    assert_int_equal(pthread_create(&actors[thread].thread, NULL, act, &actors[thread]), 0);
}

static void tell(int thread, enum order order)
{
    actors[thread].order = order;
    sem_post(&actors[thread].go);
    if (order == QUIT)
        pthread_join(actors[thread].thread, NULL);
    else
        sem_wait(&done);
}

static void pass_time(uint64_t *seed)
{
    /* Often the same length, so that the fast path, which takes only what it has seen, gets used.
     */
    uint64_t ns = random_below(seed, 2)
                      ? 10 * US
                      : 1 + (random_below(seed, 400 * MS) >> random_below(seed, 24));
    machine_work(ns);
    oracle_pass(ns);
}

static void disturb(uint64_t *seed)
{
    if (random_below(seed, 2)) {
        prof_enable(false);
        machine_work(random_below(seed, 300 * MS));
        prof_enable(true);
    } else {
        machine_jump((int64_t)(1000000 * MS + random_below(seed, 1000000 * MS)) *
                     (random_below(seed, 2) ? 1 : -1));
    }
}

static void step(uint64_t *seed, int thread_count, int loop_count, size_t name_count)
{
    int thread = (int)random_below(seed, (uint64_t)thread_count);
    struct actor *actor = &actors[thread];
    uint64_t choice = random_below(seed, 100);
    if (choice < 2) {
        disturb(seed);
    } else if (choice < 5 && thread >= 2) {
        for (int i = 0; i < actor->depth; i++)
            oracle_end(thread);
        tell(thread, QUIT);
        start_actor(thread);
    } else if (choice < 18 && thread < loop_count) {
        oracle_frame(thread);
        tell(thread, FRAME);
    } else if (actor->depth == ORACLE_MAX_DEPTH || (actor->depth && choice < 62)) {
        oracle_end(thread);
        tell(thread, END);
    } else {
        actor->site = (int)(COUNT_OF(names) - 1 - random_below(seed, name_count));
        actor->idle =
            actor->site >= FIRST_IDLE_NAME || (actor->site % 2 == 0 && !random_below(seed, 10));
        oracle_begin(thread, actor->site, names[actor->site], actor->idle);
        tell(thread, BEGIN);
    }
}

static void run_program(void *argument)
{
    uint64_t seed = *(uint64_t *)argument;
    if (seed % 8 == 0)
        setenv("PROF_CLOCK", "monotonic", true);
    int thread_count = 1 + (int)(seed % ORACLE_THREADS), loop_count = (int)(seed % 3);
    size_t name_count = seed % 2 ? COUNT_OF(names) : 4;
    for (unsigned i = 0; i < COUNT_OF(names); i++)
        sites[i] = (struct prof_site){.name = names[i],
                                      .file = __FILE__,
                                      .line = i,
                                      .key = PROF_BLOCK_ | (i >= FIRST_IDLE_NAME ? PROF_IDLE_ : 0)};
    sem_init(&done, 0, 0);
    for (int thread = 0; thread < thread_count; thread++) {
        oracle_name_thread(thread, thread_names[thread]);
        sem_init(&actors[thread].go, 0, 0);
        start_actor(thread);
    }

    /* Time passes between any two events, so that their order is never in doubt. */
    for (int i = 1; i <= STEPS; i++) {
        pass_time(&seed);
        if (i == STEPS || !random_below(&seed, 50))
            oracle_check(machine_publish());
        else
            step(&seed, thread_count, loop_count, name_count);
    }
}

static void every_figure_agrees_with_the_oracle(void **state)
{
    (void)state;
    const char *more = getenv("ORACLE_SEEDS");
    for (uint64_t seed = 1; seed <= (more ? strtoull(more, NULL, 10) : SEEDS); seed++) {
        print_message("seed %d\n", (int)seed);
        machine_run_in_child(run_program, &seed);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_figure_agrees_with_the_oracle)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
