/* Every macro and function of prof.h, as programs write them, in the common part of C and C++. With
 * BARE, the same code without them. */
#ifdef BARE
#include <stdio.h>
#define PROFILING(...)
#else
#include <prof.h>
#define PROFILING(...) __VA_ARGS__
#endif

static int only_for_a_gauge(void)
{
    return 3;
}

int statements(const char name[8], unsigned count);
int blocks(int value);

int statements(const char name[8], unsigned count)
{
    int sum = name[0] == 'p';
    PROFILING(PROF_BEGIN("Statement"); PROF_BEGIN_IDLE("/Idle"); PROF_END(); PROF_END();)
    PROFILING(PROF_GAUGE("/Count", count); PROF_GAUGE("/Call", only_for_a_gauge());)
    PROFILING(prof_begin(prof_lookup(name)); prof_begin_idle(prof_lookup("Literal")); prof_end();)
    PROFILING(prof_lookup("Early"); prof_depth(); prof_unwind(prof_depth() - 1);)
    PROFILING(prof_tag("map", name); prof_tag("map", NULL); prof_enable(count > 0);)
    PROFILING(prof_gauge(prof_lookup(name), 1.5);)
    PROFILING(prof_begin_request(prof_lookup(name)); prof_note("%s %u", name, count); prof_end();)
    PROFILING(prof_note("plain"); prof_fiber_enter(name); prof_fiber_leave();)
    PROFILING(prof_frame(); prof_report(stdout); prof_shutdown();)
    return sum + (count > 1);
}

#ifndef STATEMENTS_ONLY
int blocks(int value)
{
    PROFILING(PROF_FUNCTION(); PROF_SCOPE("One"); PROF_SCOPE("Two");)
    int twice = 2 * value;
    {
        PROFILING(PROF_IDLE("Inner"); PROF_SCOPE_OF(prof_lookup("Named"));)
        PROFILING(PROF_REQUEST("Request"); PROF_REQUEST_OF(prof_lookup("Named"));)
        twice++;
    }
    return twice;
}
#endif

#ifdef WITH_MAIN
#include <stdlib.h>

static int choose(int way)
{
    if (way)
        PROF_BEGIN("Then");
    else
        PROF_BEGIN("Else");
    switch (way) {
    case 0:
        PROF_BEGIN("Case");
        goto done;
    default:
        PROF_BEGIN("Default");
    }
done:
    PROF_END();
    PROF_END();
    return way;
}

int main(void)
{
    void (*mark)(void) = prof_frame;
    mark();
    return atexit(prof_shutdown) + choose(0) + (statements("profile", 1) != 1);
}
#endif
