/* Does what a preloaded library could break. It exits with 0 if all went as it does without one. */
#include <dlfcn.h>
#include <err.h>
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(condition)                                  \
    do {                                                  \
        if (!(condition))                                 \
            errx(1, "line %d: %s", __LINE__, #condition); \
    } while (0)

static int epoll, silent;
static sigjmp_buf way_out;

static __attribute__((noinline)) int turn(int ms)
{
    struct epoll_event event;
    return epoll_wait(epoll, &event, 1, ms);
}

static void tick_every(long us, void (*handler)(int))
{
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = handler}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, us}, {0, us}}, NULL);
}

static void keeps_errno(void)
{
    for (int i = 0; i < 20; i++) {
        errno = EDOM;
        CHECK(turn(1) == 0 && errno == EDOM);
        CHECK(usleep(100) == 0 && errno == EDOM);
        CHECK(nanosleep(&(struct timespec){.tv_nsec = -1}, NULL) == -1 && errno == EINVAL);
    }
}

static void *loop_for_ever(void *turns)
{
    for (;; __atomic_add_fetch((int *)turns, 1, __ATOMIC_RELAXED))
        turn(1);
}

static void is_cancelled(void)
{
    int turns = 0;
    pthread_t thread;
    pthread_create(&thread, NULL, loop_for_ever, &turns);
    while (__atomic_load_n(&turns, __ATOMIC_RELAXED) < 10)
        usleep(1000);
    void *result = NULL;
    CHECK(pthread_cancel(thread) == 0 && pthread_join(thread, &result) == 0);
    CHECK(result == PTHREAD_CANCELED);
}

static void wait_in_handler(int number)
{
    (void)number;
    int error = errno;
    poll(&(struct pollfd){silent, POLLIN, 0}, 1, 1);
    nanosleep(&(struct timespec){.tv_nsec = 1000}, NULL);
    errno = error;
}

static void waits_in_handlers(void)
{
    tick_every(3000, wait_in_handler);
    for (int i = 0; i <= 100; i++)
        turn(2);
    tick_every(0, SIG_IGN);
}

static void jump_out(int number)
{
    siglongjmp(way_out, number);
}

static void jumps_out_of_waits(void)
{
    for (volatile int i = 0; i <= 20; i++) {
        if (sigsetjmp(way_out, 1))
            continue;
        signal(SIGALRM, jump_out);
        setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 5000}, NULL);
        turn(-1);
    }
}

static void jumps_out_before_its_loop(void)
{
    if (!sigsetjmp(way_out, 1)) {
        signal(SIGALRM, jump_out);
        setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 50000}, NULL);
        sleep(100);
    }
    for (int i = 0; i < 50; i++)
        turn(1);
}

/* The kernel refuses this to a process that has a second thread. */
static void has_one_thread(void)
{
    CHECK(unshare(CLONE_THREAD) == 0);
}

static void ends_main_alone(void)
{
    pthread_exit(NULL);
}

static void forks_a_child_that_waits(void)
{
    keeps_errno();
    if (fork() == 0) {
        turn(1);
        usleep(1000);
        has_one_thread();
        _exit(0);
    }
    int status = -1;
    CHECK(wait(&status) > 0 && status == 0);
}

static void looks_up(void)
{
    CHECK(!dlerror());
    CHECK(!dlsym(RTLD_DEFAULT, "SDL_RenderPresent") && dlerror());
    CHECK(!dlsym(dlopen(NULL, RTLD_LAZY), "glXSwapBuffers") && dlerror());
    CHECK(dlsym(RTLD_DEFAULT, "getpid") == (void *)getpid && !dlerror());
    /* Only from this program is the next one that of the first library. */
    CHECK(dlsym(RTLD_NEXT, "usleep") == dlsym(RTLD_DEFAULT, "usleep"));
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } programs[] = {
        {"keeps_errno", keeps_errno},
        {"is_cancelled", is_cancelled},
        {"waits_in_handlers", waits_in_handlers},
        {"jumps_out_of_waits", jumps_out_of_waits},
        {"jumps_out_before_its_loop", jumps_out_before_its_loop},
        {"has_one_thread", has_one_thread},
        {"ends_main_alone", ends_main_alone},
        {"forks_a_child_that_waits", forks_a_child_that_waits},
        {"looks_up", looks_up},
    };
    epoll = epoll_create1(0);
    silent = eventfd(0, 0);
    for (size_t i = 0; argc == 2 && i < sizeof programs / sizeof *programs; i++) {
        if (strcmp(argv[1], programs[i].name) == 0) {
            programs[i].run();
            return 0;
        }
    }
    errx(2, "no such program");
}
