/* Random programs on real threads and a fake clock, against the oracle: nesting, recursion, scopes
 * outside their path's parent, scopes open across windows, idle scopes, threads that end and
 * share their counters, several loops, requests, fibers that move between threads, pauses, and
 * jumps of the counter. */
#include "tests/library/actors.h"
#include "tests/library/oracle.h"
#include "tests/support/random.h"

enum {
    SEEDS = 96,
    STEPS = 260,
    BRIEF_LIVES = 12, /* for each site */
};

/* Even ones are entered through handles, odd ones as PROF_SCOPE does it. */
static const char *const names[] = {"/A",   "/A/B", "/A/B/C", "/Lib/Copy", "step",
                                    "step", "x/y",  "/A",     "/Wait",     "/A/Wait"};
enum {
    FIRST_IDLE_NAME = 8,
    REQUEST_NAME = 7,
};
static struct prof_site sites[COUNT_OF(names)];

static const char *const thread_names[ORACLE_THREADS] = {"main", "audio", "main", "worker",
                                                         "worker"};

/* A thread's own, then those of the fibers. */
static struct stack {
    int depth;
    uint64_t tokens[ORACLE_MAX_DEPTH];
} stacks[ORACLE_THREADS + ORACLE_FIBERS];

static struct program {
    uint64_t seed;
    int threads, loops;
    size_t names;
    bool has_requests, has_fibers, has_brief_threads, has_marked[ORACLE_THREADS];
    int running[ORACLE_THREADS]; /* a stack */
} program;

struct call {
    struct stack *stack;
    int site;
    enum oracle_kind kind;
};

static void begin(void *argument)
{
    const struct call *call = argument;
    uint64_t *token = &call->stack->tokens[call->stack->depth++];
    void (*by_handle[])(prof_scope *) = {prof_begin, prof_begin_idle, prof_begin_request};
    *token = 0;
    if (call->site % 2 == 0)
        by_handle[call->kind](prof_lookup(names[call->site]));
    else
        *token = (call->kind == ORACLE_REQUEST ? prof_site_request
                                               : prof_site_begin)(&sites[call->site]);
}

static void end(void *argument)
{
    struct stack *stack = argument;
    if (stack->tokens[--stack->depth])
        prof_block_end(stack->tokens[stack->depth]);
    else
        prof_end();
}

static uint64_t below(uint64_t limit)
{
    return random_below(&program.seed, limit);
}

static void pass_time(void)
{
    /* Often the same length, so that the fast path, which takes only what it has seen, gets used.
     */
    uint64_t ns = below(2) ? 10 * US : below(400 * MS);
    ns = ns == 10 * US ? ns : 1 + (ns >> below(24));
    machine_work(ns);
    oracle_pass(ns);
}

static void disturb(void)
{
    if (below(2)) {
        prof_enable(false);
        machine_work(below(300 * MS));
        prof_enable(true);
    } else {
        int64_t ns = (int64_t)(1000000 * MS + below(1000000 * MS));
        machine_jump(below(2) ? ns : -ns);
    }
}

/* To a fiber that no thread is running, or back to the thread's own code. */
static void switch_stack(int thread, int fiber)
{
    int next = fiber < ORACLE_FIBERS ? ORACLE_THREADS + fiber : thread;
    for (int other = 0; other < program.threads; other++)
        if (program.running[other] == next)
            return;
    program.running[thread] = next;
    oracle_switch(thread, next == thread ? -1 : fiber);
    actor_enter(thread, next == thread ? NULL : &stacks[next]);
}

static void restart(int thread)
{
    switch_stack(thread, ORACLE_FIBERS);
    while (stacks[thread].depth) {
        oracle_end(thread);
        if (program.has_brief_threads)
            actor_call(thread, end, &stacks[thread]);
        else
            stacks[thread].depth--;
    }
    actor_quit(thread);
    actor_start(thread, thread_names[thread]);
}

static void begin_any(int thread, struct stack *stack)
{
    struct call call = {stack, (int)(COUNT_OF(names) - 1 - below(program.names)), ORACLE_PLAIN};
    bool by_handle = call.site % 2 == 0;
    if (call.site >= FIRST_IDLE_NAME || (by_handle && !below(10)))
        call.kind = ORACLE_IDLE;
    else if (program.has_requests && (call.site == REQUEST_NAME || (by_handle && !below(4))))
        call.kind = ORACLE_REQUEST;
    oracle_begin(thread, call.site, names[call.site], call.kind);
    actor_call(thread, begin, &call);
}

/* So many that from now on most threads adopt the counters of one that has ended. */
static void run_brief_threads(int thread)
{
    for (size_t life = 0; life < BRIEF_LIVES * program.names; life++) {
        begin_any(thread, &stacks[thread]);
        pass_time();
        restart(thread);
    }
}

static void step(void)
{
    int thread = (int)below((uint64_t)program.threads);
    struct stack *stack = &stacks[program.running[thread]];
    uint64_t choice = below(100);
    if (program.has_fibers && !below(4)) {
        switch_stack(thread, (int)below(ORACLE_FIBERS + 2));
    } else if (choice < 2) {
        disturb();
    } else if (choice < (program.has_brief_threads ? 15 : 5) && thread >= 2) {
        restart(thread);
    } else if (choice < 18 && thread < program.loops &&
               (program.has_marked[thread] || program.running[thread] == thread)) {
        program.has_marked[thread] = true; /* in its own code first, or the loop is a fiber's */
        oracle_frame(thread);
        actor_mark(thread, thread);
    } else if (stack->depth == ORACLE_MAX_DEPTH / (program.has_fibers ? 2 : 1) ||
               (stack->depth && choice < 62)) {
        oracle_end(thread);
        actor_call(thread, end, stack);
    } else {
        begin_any(thread, stack);
    }
}

static void run_program(void *argument)
{
    uint64_t seed = *(uint64_t *)argument;
    if (seed % 7 == 0)
        setenv("PROF_CLOCK", "monotonic", true);
    program = (struct program){
        .seed = seed,
        .threads = 1 + (int)(seed % ORACLE_THREADS),
        .loops = (int)(seed % 3),
        .names = seed % 2 ? COUNT_OF(names) : 4,
        .has_requests = seed / 2 % 2,
        .has_fibers = seed / 4 % 2,
        .has_brief_threads = seed / 8 % 4 == 2 && seed % ORACLE_THREADS >= 3,
    };
    for (unsigned i = 0; i < COUNT_OF(names); i++) {
        unsigned flags = i >= FIRST_IDLE_NAME                        ? PROF_IDLE_
                         : i == REQUEST_NAME && program.has_requests ? PROF_REQUEST_FLAG_
                                                                     : 0;
        sites[i] = (struct prof_site){
            .name = names[i], .file = __FILE__, .line = i, .key = PROF_BLOCK_ | flags};
    }
    for (int thread = 0; thread < program.threads; thread++) {
        program.running[thread] = thread;
        oracle_name_thread(thread, thread_names[thread]);
        actor_start(thread, thread_names[thread]);
    }

    if (program.has_brief_threads)
        run_brief_threads(program.threads - 1);

    /* Time passes between any two events, so that their order is never in doubt. */
    for (int i = 1; i <= STEPS; i++) {
        pass_time();
        if (i == STEPS || !below(50))
            oracle_check(machine_publish());
        else
            step();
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
    /* A row in a later loop's requests; and a usual request just longer than a slow one. */
    uint64_t rare_seeds[] = {8111, 16282};
    for (size_t i = 0; i < COUNT_OF(rare_seeds); i++)
        machine_run_in_child(run_program, &rare_seeds[i]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_figure_agrees_with_the_oracle)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
