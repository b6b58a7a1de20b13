/* Forks, while the sampler keeps taking the dynamic linker's lock. */
#include "libprof/base/atomic.h"
#include "libprof/sample/linker.h"
#include "tests/support/unit.h"

#include <errno.h>
#include <link.h>
#include <pthread.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    FORKS = 100,
    PATIENCE_S = 20,
};

static pthread_t sampler;
static bool stops;
static int questions;

static void *keep_asking(void *unused)
{
    while (!LOAD(stops)) {
        linker_has_loaded((uintptr_t)keep_asking);
        ATOMIC_ADD(questions, 1);
    }
    return unused;
}

static void await_question(void)
{
    time_t deadline = time(NULL) + PATIENCE_S;
    for (int before = LOAD(questions); LOAD(questions) == before; usleep(100))
        assert_true(time(NULL) <= deadline);
}

static int start_asking(void **state)
{
    (void)state;
    return pthread_create(&sampler, NULL, keep_asking, NULL);
}

static int stop_asking(void **state)
{
    (void)state;
    STORE(stops, true);
    return pthread_join(sampler, NULL);
}

static void expect_success(pid_t child)
{
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

static void a_child_finds_the_lock_free(void **state)
{
    (void)state;
    for (int i = 0; i < FORKS; i++) {
        await_question();
        pid_t child = fork();
        if (!child) {
            alarm(PATIENCE_S);
            _exit(!linker_has_loaded((uintptr_t)keep_asking));
        }
        expect_success(child);
    }
}

static int fork_once_the_sampler_waits(struct dl_phdr_info *object, size_t size, void *error)
{
    (void)object;
    (void)size;
    usleep(10000);
    errno = EDOM;
    pid_t child = fork();
    if (!child)
        _exit(0);
    *(int *)error = errno;
    return child;
}

static void the_holder_of_the_lock_can_fork_and_keeps_errno(void **state)
{
    (void)state;
    int error = 0;
    await_question();
    expect_success(dl_iterate_phdr(fork_once_the_sampler_waits, &error));
    assert_int_equal(error, EDOM);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_child_finds_the_lock_free),
        cmocka_unit_test(the_holder_of_the_lock_can_fork_and_keeps_errno),
    };
    return cmocka_run_group_tests(tests, start_asking, stop_asking);
}
