/* The library's own threads, and how they keep out of the program's way. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <sys/types.h>

enum own_thread {
    OWN_THREAD_MONITOR,
    OWN_THREAD_PUBLISHER,
    OWN_THREAD_RESOLVER,
    OWN_THREAD_SAMPLER,
    OWN_THREAD_COUNT,
};

/* Starts it with a small stack, every signal blocked and the C locale. Scopes on it, in a wrapper
 * of the program's, are not measured. Returns pthread_create's result. */
int own_thread_start(enum own_thread which, void (*body)(void), pthread_t *thread);

void own_thread_join_or_detach(pthread_t thread, unsigned wait_ms);

pid_t own_thread_id(enum own_thread which); /* not above 0 unless it runs */
bool own_thread_has_id(pid_t tid);
unsigned own_threads_running(void);
void own_threads_after_fork(void);

/* Gives the calling thread, and those that it starts, an empty descriptor table of their own: the
 * program can then close or reuse any number. False, with errno set, if the kernel refuses. */
bool own_thread_leave_descriptor_table(void);
