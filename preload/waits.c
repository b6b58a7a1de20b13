/* Wraps the C library's calls that sleep, or wait for descriptors. */
#undef _FORTIFY_SOURCE /* which would define some of them inline */

#include "preload/call.h"
#include "preload/real.h"

#include <errno.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <threads.h>
#include <unistd.h>

/* What poll and ppoll become in a fortified program. */
int __poll_chk(struct pollfd *fds, nfds_t nfds, int timeout, size_t size);
int __ppoll_chk(struct pollfd *fds, nfds_t nfds, const struct timespec *timeout, const sigset_t *ss,
                size_t size);
#if !__GLIBC_PREREQ(2, 35)
int epoll_pwait2(int epfd, struct epoll_event *events, int maxevents,
                 const struct timespec *timeout, const sigset_t *ss);
#endif

static uint64_t of_ms(int ms)
{
    return ms < 0 ? FOREVER : (uint64_t)ms * MS;
}

static uint64_t of_timespec(const struct timespec *time)
{
    return time ? (uint64_t)time->tv_sec * 1000 * MS + (uint64_t)time->tv_nsec : FOREVER;
}

static uint64_t of_timeval(const struct timeval *time)
{
    return time ? (uint64_t)time->tv_sec * 1000 * MS + (uint64_t)time->tv_usec * 1000 : FOREVER;
}

static int events_of(struct call *call, int count)
{
    call->brought_events = count > 0;
    return count;
}

/* With no descriptor, it is a way to sleep. */
#define POLL(text, fds, count, timeout, mask)                                          \
    CALL(.kind = (count) ? CALL_POLL : CALL_SLEEP, .name = (count) ? (text) : "sleep", \
         .object = (uintptr_t)(fds), .descriptors = (count), .timeout_ns = (timeout),  \
         .sets_mask = (mask) != NULL)

#define SELECT(timeout, mask)                                                      \
    CALL(.kind = nfds ? CALL_POLL : CALL_SLEEP, .name = nfds ? "select" : "sleep", \
         .object = (uintptr_t)readfds, .timeout_ns = (timeout), .sets_mask = (mask) != NULL)

#define EPOLL(timeout)                                                       \
    CALL(.kind = CALL_EPOLL, .name = "epoll_wait", .object = (unsigned)epfd, \
         .timeout_ns = (timeout))

#define SLEEP(length) CALL(.kind = CALL_SLEEP, .name = "sleep", .timeout_ns = (length))

EXPORTED int poll(struct pollfd *fds, nfds_t nfds, int timeout)
{
    POLL("poll", fds, nfds, of_ms(timeout), NULL);
    return events_of(&call, REAL(poll)(fds, nfds, timeout));
}

EXPORTED int __poll_chk(struct pollfd *fds, nfds_t nfds, int timeout, size_t size)
{
    POLL("poll", fds, nfds, of_ms(timeout), NULL);
    return events_of(&call, REAL(__poll_chk)(fds, nfds, timeout, size));
}

EXPORTED int ppoll(struct pollfd *fds, nfds_t nfds, const struct timespec *timeout,
                   const sigset_t *ss)
{
    POLL("poll", fds, nfds, of_timespec(timeout), ss);
    return events_of(&call, REAL(ppoll)(fds, nfds, timeout, ss));
}

EXPORTED int __ppoll_chk(struct pollfd *fds, nfds_t nfds, const struct timespec *timeout,
                         const sigset_t *ss, size_t size)
{
    POLL("poll", fds, nfds, of_timespec(timeout), ss);
    return events_of(&call, REAL(__ppoll_chk)(fds, nfds, timeout, ss, size));
}

EXPORTED int select(int nfds, fd_set *readfds, fd_set *writefds, fd_set *exceptfds,
                    struct timeval *timeout)
{
    SELECT(of_timeval(timeout), NULL);
    return events_of(&call, REAL(select)(nfds, readfds, writefds, exceptfds, timeout));
}

EXPORTED int pselect(int nfds, fd_set *readfds, fd_set *writefds, fd_set *exceptfds,
                     const struct timespec *timeout, const sigset_t *sigmask)
{
    SELECT(of_timespec(timeout), sigmask);
    return events_of(&call, REAL(pselect)(nfds, readfds, writefds, exceptfds, timeout, sigmask));
}

EXPORTED int epoll_wait(int epfd, struct epoll_event *events, int maxevents, int timeout)
{
    EPOLL(of_ms(timeout));
    return events_of(&call, REAL(epoll_wait)(epfd, events, maxevents, timeout));
}

EXPORTED int epoll_pwait(int epfd, struct epoll_event *events, int maxevents, int timeout,
                         const sigset_t *ss)
{
    EPOLL(of_ms(timeout));
    return events_of(&call, REAL(epoll_pwait)(epfd, events, maxevents, timeout, ss));
}

EXPORTED int epoll_pwait2(int epfd, struct epoll_event *events, int maxevents,
                          const struct timespec *timeout, const sigset_t *ss)
{
    if (!REAL(epoll_pwait2)) {
        errno = ENOSYS;
        return -1;
    }
    EPOLL(of_timespec(timeout));
    return events_of(&call, REAL(epoll_pwait2)(epfd, events, maxevents, timeout, ss));
}

EXPORTED unsigned sleep(unsigned seconds)
{
    SLEEP(seconds * (1000 * MS));
    return REAL(sleep)(seconds);
}

EXPORTED int usleep(useconds_t useconds)
{
    SLEEP(useconds * 1000ULL);
    return REAL(usleep)(useconds);
}

EXPORTED int nanosleep(const struct timespec *requested_time, struct timespec *remaining)
{
    SLEEP(of_timespec(requested_time));
    return REAL(nanosleep)(requested_time, remaining);
}

EXPORTED int thrd_sleep(const struct timespec *time_point, struct timespec *remaining)
{
    SLEEP(of_timespec(time_point));
    return REAL(thrd_sleep)(time_point, remaining);
}

static uint64_t until(clockid_t clock, uint64_t deadline_ns)
{
    int error = errno;
    uint64_t now_ns = clock_ns(clock);
    errno = error;
    return deadline_ns > now_ns ? deadline_ns - now_ns : 0;
}

EXPORTED int clock_nanosleep(clockid_t clock_id, int flags, const struct timespec *req,
                             struct timespec *rem)
{
    SLEEP(flags & TIMER_ABSTIME ? until(clock_id, of_timespec(req)) : of_timespec(req));
    return REAL(clock_nanosleep)(clock_id, flags, req, rem);
}
