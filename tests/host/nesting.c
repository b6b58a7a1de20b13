/* Programs whose scopes do not nest neatly. */
#include "tests/host/scenario.h"

#include <setjmp.h>
#include <ucontext.h>

/* After any mishap, these must have their own rows at the top, and whole frames. */
static void run_later_frames(void)
{
    CHECK(prof_depth() == 0);
    prof_frame();
    for (int i = 0; i < 10; i++) {
        PROF_BEGIN("Later");
        PROF_END();
        prof_frame();
    }
}

static jmp_buf escape;

static void leave_three_open(void)
{
    PROF_BEGIN("A");
    PROF_SCOPE("B");
    PROF_BEGIN("C");
    longjmp(escape, 1);
}

SCENARIO(skips_three_ends)
{
    start_profiling();
    {
        PROF_SCOPE("Outer");
        if (!setjmp(escape))
            leave_three_open();
    }
    run_later_frames();
}

SCENARIO(unwinds_after_a_jump)
{
    start_profiling();
    if (!setjmp(escape))
        leave_three_open();
    prof_unwind(0);
    run_later_frames();
}

SCENARIO(has_stray_ends)
{
    start_profiling();
    PROF_END();
    {
        PROF_SCOPE("Outer");
        prof_end();
        PROF_SCOPE("Inner");
    }
    run_later_frames();
}

#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#pragma GCC diagnostic ignored "-Wuninitialized"
static __attribute__((noinline)) void maybe_jump(bool jump)
{
    if (jump)
        goto past;
    PROF_SCOPE("Skipped");
past:
    __asm__ volatile("");
}

/* Across a call, the token waits in the same register as its caller's. */
static __attribute__((noinline)) void maybe_switch(int way)
{
    switch (way) {
    case 0:;
        PROF_SCOPE("Skipped");
        /* fall through */
    default:
        prof_depth();
    }
}
#endif

SCENARIO(jumps_past_a_scope)
{
#ifdef __clang__
    skip_if(true, "clang refuses to compile it");
#else
    start_profiling();
    for (volatile int i = 0; i < 100; i++) {
        PROF_SCOPE("Outer");
        maybe_jump(i % 2);
        maybe_switch(i % 2);
        CHECK(prof_depth() == 1);
    }
#endif
    run_later_frames();
}

static ucontext_t coroutine, resumer;

static void run_coroutine(void)
{
    PROF_SCOPE("Coroutine");
    swapcontext(&coroutine, &resumer);
}

static void *resume(void *unused)
{
    PROF_SCOPE("/Resumer");
    swapcontext(&resumer, &coroutine);
    CHECK(prof_depth() == 1);
    return unused;
}

SCENARIO(moves_a_coroutine)
{
    static char stack[1 << 18];
    start_profiling();
    getcontext(&coroutine);
    coroutine.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    coroutine.uc_link = &resumer;
    makecontext(&coroutine, run_coroutine, 0);
    swapcontext(&resumer, &coroutine);
    on_threads(1, resume);
    work(1);
    run_later_frames();
}

static void descend(int depth)
{
    PROF_SCOPE("Deep");
    if (depth > 1)
        descend(depth - 1);
    else
        nap_ms(1000);
}

static void ping(int depth);

static void pong(int depth)
{
    PROF_SCOPE("Pong");
    if (depth > 1)
        ping(depth - 1);
    else
        nap_ms(1000);
}

static void ping(int depth)
{
    PROF_SCOPE("Ping");
    pong(depth - 1);
}

static void time_recursion(void (*recurse)(int))
{
    uint64_t start = now_ms();
    recurse(10000);
    PROF_GAUGE("/Elapsed", now_ms() - start);
    await_tick();
}

SCENARIO(recurses)
{
    time_recursion(descend);
}

SCENARIO(recurses_mutually)
{
    time_recursion(ping);
}
