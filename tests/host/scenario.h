/* What the host programs share. Each runs the one scenario that its argument names, and checks what
 * it can see for itself; lib.sh watches it and checks its figures. */
#pragma once

#include <errno.h>
#include <prof.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef __cplusplus
extern "C" {
#endif

#define SCENARIO(name)                                        \
    static void name(void);                                   \
    __attribute__((constructor)) static void add_##name(void) \
    {                                                         \
        scenario_add(#name, name);                            \
    }                                                         \
    static void name(void)

#define CHECK(condition) ((condition) ? (void)0 : check_fail(__FILE__, __LINE__, #condition))

enum {
    MB = 1000 * 1000,
    NOBODY = 65534,
    PATIENCE_MS = 40000,
};

void scenario_add(const char *name, void (*run)(void));
__attribute__((noreturn)) void check_fail(const char *file, int line, const char *condition);

/* Ends the scenario as one that cannot be tried here. */
void skip_if(bool condition, const char *reason);

bool is_watched(void);

/* Returns once the watcher has had one more summary. Unwatched, it lets the time for one go by. */
void await_tick(void);

/* Returns once the file is there, and is not empty. */
void await_line(const char *path);

/* Returns once the latest summary in PROF_OUTPUT has this text, or no longer has. */
void await_output(const char *text, bool wanted);

/* Does what a viewer does, whose socket has this name. */
void ask_for_samples(const char *viewer, bool wanted);

/* Enters "/Start", and returns when the library is in full swing. */
void start_profiling(void);

/* The same, and when the sampler has started too. */
void start_sampling(void);

/* Whether the sampler has given this thread a timer. */
bool has_a_timer(void);

/* Computes until it has. */
void await_timer(void);

/* Enters "/Work" so many times. */
void work(long calls);
void work_over_two_ticks(void); /* 100 times */

void nap_ms(long ms);
uint64_t now_ms(void);

/* A number from /proc/self/status, such as "Threads" or "VmRSS". Sizes are in bytes. */
long status_of(const char *key);

/* Runs `body` on so many threads at once, and waits for them. */
void on_threads(int count, void *(*body)(void *));

/* Enters "/Work" 7 times, and ends once the watcher has heard it. */
__attribute__((noreturn)) void serve_as_child(void);

/* Waits for a child, which must succeed. */
void await_child(pid_t child);

#ifdef __cplusplus
}
#endif
