/* A program that uses what C++ adds: exceptions, and objects that outlive main or a thread. */
#include "tests/host/scenario.h"

#include <stdexcept>
#include <thread>

namespace
{

/* glibc takes these out of every thread's stack, the library's too. */
thread_local volatile char large[300000];

struct Worker {
    ~Worker()
    {
        work(10 + large[0]);
        puts("goodbye");
    }
};

void fail()
{
    PROF_SCOPE("Thrower");
    PROF_BEGIN("Leaked");
    throw std::runtime_error("on purpose");
}

} // namespace

SCENARIO(throws)
{
    start_profiling();
    for (int i = 0; i < 10; i++) {
        try {
            PROF_SCOPE("Outer");
            fail();
        } catch (const std::runtime_error &) {
            CHECK(prof_depth() == 0);
        }
    }
}

SCENARIO(has_scopes_in_destructors)
{
    static Worker after_main;
    start_profiling();
    for (int i = 0; i < 9; i++)
        std::thread([] { thread_local Worker with_thread; }).join();
    exit(0);
}
