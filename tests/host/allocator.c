/* A program whose malloc has scopes, a lock, and fork handlers that take the lock. */
#include "tests/host/scenario.h"

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);
void __libc_free(void *block);

static pthread_mutex_t heap = PTHREAD_MUTEX_INITIALIZER;
static bool measured;

static void lock(void)
{
    pthread_mutex_lock(&heap);
}

static void unlock(void)
{
    pthread_mutex_unlock(&heap);
}

static void enter(void)
{
    if (measured)
        PROF_BEGIN("/Heap");
    lock();
    if (measured)
        PROF_BEGIN("Locked");
}

static void *leave(void *block)
{
    unlock();
    if (measured) {
        PROF_END();
        PROF_END();
    }
    return block;
}

/* A sanitizer has a malloc of its own, and the scripts then leave this program out. */
// NOLINTBEGIN(*-parameter-name)
void *malloc(size_t size)
{
    enter();
    return leave(__libc_malloc(size));
}

void *calloc(size_t count, size_t size)
{
    enter();
    return leave(__libc_calloc(count, size));
}

void *realloc(void *block, size_t size)
{
    enter();
    return leave(__libc_realloc(block, size));
}

void free(void *block)
{
    enter();
    __libc_free(block);
    leave(NULL);
}
// NOLINTEND(*-parameter-name)

static void *allocate(void *unused)
{
    for (int i = 0; i < 1000; i++) {
        void *volatile block = malloc(100);
        free(block);
    }
    return unused;
}

static void fork_a_worker(void)
{
    await_tick();
    pid_t child = fork();
    if (child == 0)
        serve_as_child();
    await_child(child);
}

SCENARIO(has_scopes_in_malloc)
{
    measured = true;
    allocate(NULL);
    on_threads(4, allocate);
    prof_report(stdout);
    fork_a_worker();
}

SCENARIO(locks_its_heap_for_a_fork)
{
    pthread_atfork(lock, unlock, unlock);
    work(1);
    fork_a_worker();
}

/* Its handler is then registered after the library has started. */
SCENARIO(locks_its_heap_for_a_fork_first)
{
    start_profiling();
    pthread_atfork(lock, unlock, unlock);
    pid_t child = fork();
    if (child == 0)
        serve_as_child();
    await_child(child);
    await_tick();
}
