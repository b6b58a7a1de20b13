/* Does what a preloaded library could break. It exits with 0 if all went as it does without one. */
#include <dlfcn.h>
#include <err.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>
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

static void wait_often_in_handler(int number)
{
    for (int i = 0; i < 20; i++)
        wait_in_handler(number);
}

/* The signal is let in only during the wait, so all those calls come in that one. */
static void waits_often_in_a_handler(void)
{
    sigset_t alarm, before;
    sigemptyset(&alarm);
    sigaddset(&alarm, SIGALRM);
    sigprocmask(SIG_BLOCK, &alarm, &before);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = wait_often_in_handler}, NULL);
    for (int i = 0; i < 20; i++) {
        if (i == 10)
            raise(SIGALRM);
        epoll_pwait(epoll, &(struct epoll_event){0}, 1, 2, &before);
    }
}

static void jump_out(int number)
{
    siglongjmp(way_out, number);
}

/* The signal is let in only during the wait. A jump out of the library's start puts that off. */
static void jumps_out_of_waits(void)
{
    sigset_t alarm, before;
    sigemptyset(&alarm);
    sigaddset(&alarm, SIGALRM);
    sigprocmask(SIG_BLOCK, &alarm, &before);
    for (volatile int i = 0; i <= 20; i++) {
        if (sigsetjmp(way_out, 1))
            continue;
        signal(SIGALRM, jump_out);
        setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 5000}, NULL);
        epoll_pwait(epoll, &(struct epoll_event){0}, 1, -1, &before);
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

static void compute_until(long ms)
{
    while (clock() < ms * (CLOCKS_PER_SEC / 1000))
        for (int i = 0; i < 10000; i++)
            __asm__ volatile("");
}

/* By then it is being sampled. On a machine with AVX-512, no signal fits on this stack. */
static void takes_a_tiny_signal_stack(void)
{
    static char room[5 << 10];
    compute_until(300);
    for (size_t size = 2 << 10; sigaltstack(&(stack_t){room, 0, size}, NULL) != 0; size += 1 << 10)
        CHECK(size < sizeof room);
    compute_until(400);
}

/* As libseccomp does it. */
static void forbid(unsigned call)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC,
            &(struct sock_fprog){sizeof rules / sizeof *rules, rules});
}

/* No handler could return. */
static void forbids_signals(void)
{
    compute_until(300);
    forbid(SYS_rt_sigreturn);
    compute_until(400);
}

static void gives_a_wild_signal_stack(void)
{
    const stack_t *volatile nowhere = (stack_t *)8;
    CHECK(sigaltstack(nowhere, NULL) < 0 && errno == EFAULT);
}

static void guards_a_page_of_its_stack(void)
{
    size_t size = (size_t)getpagesize();
    char room[2 * size], *page = room + -(uintptr_t)room % size;
    compute_until(300);
    CHECK(mprotect(page, size, PROT_NONE) == 0);
    compute_until(400);
    CHECK(mprotect(page, size, PROT_READ | PROT_WRITE) == 0);
}

/* New mappings come to lie just below the first thread's descriptor. */
static void guard_a_new_mapping(void)
{
    size_t size = (size_t)getpagesize();
    char *page = (char *)(((uintptr_t)pthread_self() & -size) - size);
    CHECK(mprotect(page, 0, PROT_NONE) == 0);
}

static void guards_a_page_from_a_fiber(void)
{
    static char stack[256 << 10];
    ucontext_t own, fiber;
    getcontext(&fiber);
    fiber.uc_stack = (stack_t){stack, 0, sizeof stack};
    fiber.uc_link = &own;
    makecontext(&fiber, guard_a_new_mapping, 0);
    compute_until(300);
    swapcontext(&own, &fiber);
    compute_until(400);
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
        {"takes_a_tiny_signal_stack", takes_a_tiny_signal_stack},
        {"forbids_signals", forbids_signals},
        {"guards_a_page_of_its_stack", guards_a_page_of_its_stack},
        {"guards_a_page_from_a_fiber", guards_a_page_from_a_fiber},
        {"gives_a_wild_signal_stack", gives_a_wild_signal_stack},
        {"waits_often_in_a_handler", waits_often_in_a_handler},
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
