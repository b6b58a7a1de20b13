/* Programs with an event loop and no scope, for `profview run`. The argument picks one. Each runs a
 * fixed number of turns, so that the test can count frames however busy the machine is. */
#include <err.h>
#include <poll.h>
#include <pthread.h>
#include <stdbool.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/select.h>
#include <time.h>
#include <unistd.h>

#define APART __attribute__((noinline))

enum {
    TURNS = 100,
    LAG_TURN = 70,
    LAG_MS = 300,
};

static int silent, ready; /* descriptors */

static APART int wait_for(int descriptor, int ms)
{
    struct pollfd file = {descriptor, POLLIN, 0};
    int count = poll(&file, 1, ms);
    return count > 0 && file.revents & POLLIN;
}

static int epoll_of(int descriptor)
{
    int epoll = epoll_create1(0);
    epoll_ctl(epoll, EPOLL_CTL_ADD, descriptor, &(struct epoll_event){.events = EPOLLIN});
    return epoll;
}

static void lags_in_sleep(void)
{
    int epoll = epoll_of(silent);
    for (int turn = 0; turn <= TURNS; turn++) {
        epoll_wait(epoll, &(struct epoll_event){0}, 1, 3);
        wait_for(silent, 0);
        wait_for(silent, 1);
        if (turn == LAG_TURN)
            usleep(LAG_MS * 1000);
    }
}

static APART void ask_backend(int turn)
{
    for (int reply = 0; reply < 3; reply++)
        if (!wait_for(ready, 5000))
            errx(1, "no reply");
    if (turn == LAG_TURN && wait_for(silent, LAG_MS))
        errx(1, "a reply");
}

/* The loop and its handler wait through one function. */
static void lags_in_poll(void)
{
    for (int turn = 0; turn <= TURNS; turn++) {
        wait_for(silent, 10);
        ask_backend(turn);
    }
}

static void sleeps_in_every_request(void)
{
    int epoll = epoll_of(ready);
    for (int turn = 0; turn <= TURNS; turn++) {
        epoll_wait(epoll, &(struct epoll_event){0}, 1, -1);
        usleep(2000);
    }
}

static void sleeps_between_ticks(void)
{
    for (int turn = 0; turn <= TURNS; turn++) {
        fd_set files;
        FD_ZERO(&files);
        FD_SET(silent, &files);
        select(silent + 1, &files, NULL, NULL, &(struct timeval){.tv_usec = 3000});
        nanosleep(&(struct timespec){.tv_nsec = 7000000}, NULL);
    }
}

/* As an event library's would be, this is one function for all loops. */
static APART void run_loop(int turns)
{
    int epoll = epoll_of(silent);
    while (turns-- >= 0)
        epoll_wait(epoll, &(struct epoll_event){0}, 1, 3);
    close(epoll);
}

static APART void *pool_member(void *unused)
{
    run_loop(TURNS);
    __asm__ volatile("" ::: "memory"); /* no tail call */
    return unused;
}

static void *logger(void *unused)
{
    volatile char line[512] = "";
    run_loop(TURNS / 2);
    return *line ? NULL : unused;
}

static void has_two_loops(void)
{
    pthread_t threads[3];
    for (int i = 0; i < 3; i++)
        pthread_create(&threads[i], NULL, pool_member, NULL);
    pool_member(NULL);
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
    pthread_create(threads, NULL, logger, NULL);
    pthread_join(*threads, NULL);
}

static APART void wait_at_depth(int epoll, int depth)
{
    if (depth)
        wait_at_depth(epoll, depth - 1);
    else
        epoll_wait(epoll, &(struct epoll_event){0}, 1, 1);
    __asm__ volatile("" ::: "memory");
}

static void changes_its_depth(void)
{
    int epoll = epoll_of(silent);
    for (int turn = 0; turn <= TURNS; turn++)
        wait_at_depth(epoll, turn / 10);
}

static void computes(void)
{
    while (clock() < CLOCKS_PER_SEC * 3 / 2 && access("seen", F_OK) != 0)
        continue;
    while (access("seen", F_OK) != 0)
        usleep(10000);
}

/* So that much of its time is the profiler's. */
static void turns_at_once(void)
{
    int epoll = epoll_of(ready);
    while (clock() < CLOCKS_PER_SEC / 2)
        for (int turn = 0; turn < TURNS; turn++)
            epoll_wait(epoll, &(struct epoll_event){0}, 1, -1);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } programs[] = {
        {"lags_in_sleep", lags_in_sleep},
        {"lags_in_poll", lags_in_poll},
        {"sleeps_in_every_request", sleeps_in_every_request},
        {"sleeps_between_ticks", sleeps_between_ticks},
        {"has_two_loops", has_two_loops},
        {"changes_its_depth", changes_its_depth},
        {"turns_at_once", turns_at_once},
        {"computes", computes},
    };
    silent = eventfd(0, 0);
    ready = eventfd(1, 0);
    for (size_t i = 0; argc == 2 && i < sizeof programs / sizeof *programs; i++) {
        if (strcmp(argv[1], programs[i].name) == 0) {
            programs[i].run();
            return 0;
        }
    }
    errx(2, "no such program");
}
