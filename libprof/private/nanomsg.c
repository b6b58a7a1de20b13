/* The PUB socket, on a private copy of nanomsg: the one file of the library that calls it.
 *
 * Left alone, nanomsg aborts when it is surprised, has one worker thread for the whole process, and
 * does not survive a fork. So the copy gets our own versions of a few functions of the C library:
 *
 * - pthread_create starts no thread. nanomsg_run calls the worker's routine, which is an endless
 *   loop around epoll_wait, and leaves it by a jump from there once it has nothing to do.
 * - abort jumps out too, after releasing all that nanomsg holds and resetting its variables.
 * - malloc and the socket calls keep the lists that this takes. */
#include "libprof/private/nanomsg.h"

#include "libprof/base/atomic.h"
#include "libprof/base/heap.h"
#include "libprof/base/syscalls.h"
#include "libprof/base/warning.h"
#include "libprof/private/loader.h"
#include "protocol/address.h"
#include "protocol/containers/array.h"
#include "protocol/containers/map.h"

#include <arpa/inet.h>
#include <errno.h>
#include <nanomsg/nn.h>
#include <nanomsg/pubsub.h>
#include <setjmp.h>
#include <sys/queue.h>
#include <sys/un.h>

enum {
    MAX_DESCRIPTORS = 256, /* the table is ours alone, so its numbers are low */
    MAX_PASSES = 64,       /* of the worker's loop in one run, whatever a peer does */
};

struct allocation {
    LIST_ENTRY(allocation) link;
};

struct descriptor {
    bool open, local, writing, half_closed;
    enum link_state state;
    uint64_t address_hash;
};

static struct state {
    bool open, finishing;
    int socket;
    void *(*worker)(void *);
    void *worker_argument;
    LIST_HEAD(, allocation) allocations;
    struct descriptor descriptors[MAX_DESCRIPTORS];

    jmp_buf way_out; /* of the call into nanomsg that is under way */
    int wait_ms, passes;
    bool had_events;
} state;

#define FOR_EACH_DESCRIPTOR(each)                        \
    for (struct descriptor * (each) = state.descriptors; \
         (each) < state.descriptors + MAX_DESCRIPTORS; (each)++)

_Noreturn static void give_up(void)
{
    warn_once(WARNING_PUBLISHING, "a peer broke nanomsg's protocol, or there is no descriptor or "
                                  "memory to reach it with; still trying");
    nanomsg_close();
    _longjmp(state.way_out, 1);
}

static void *own_realloc(void *block, size_t bytes)
{
    struct allocation *old = block ? (struct allocation *)block - 1 : NULL;
    if (old)
        LIST_REMOVE(old, link);
    struct allocation *moved = bytes < INT_MAX ? heap_resize(old, 1, sizeof *old + bytes) : NULL;
    if (!moved) {
        heap_free(old);
        give_up();
    }
    LIST_INSERT_HEAD(&state.allocations, moved, link);
    return moved + 1;
}

static void *own_malloc(size_t bytes)
{
    return own_realloc(NULL, bytes);
}

static void own_free(void *block)
{
    if (block) {
        struct allocation *allocation = (struct allocation *)block - 1;
        LIST_REMOVE(allocation, link);
        heap_free(allocation);
    }
}

static int own_pthread_create(void *thread, const void *attributes, void *(*routine)(void *),
                              void *argument)
{
    (void)thread;
    (void)attributes;
    state.worker = routine;
    state.worker_argument = argument;
    return 0;
}

static int own_epoll_wait(int epoll, void *events, int most, int timer_ms)
{
    bool timer_due = timer_ms >= 0 && timer_ms <= state.wait_ms;
    int wait_ms = timer_due ? timer_ms : state.wait_ms;
    long count = syscall(SYS_epoll_pwait, epoll, events, most, wait_ms, NULL, 0);
    if ((count <= 0 && !timer_due) || ++state.passes > MAX_PASSES)
        _longjmp(state.way_out, 1);
    state.wait_ms = 0;
    state.had_events |= count > 0;
    return count > 0 ? (int)count : 0;
}

static int note_descriptor(long number)
{
    if (number >= MAX_DESCRIPTORS)
        sys_close((int)number);
    if (number < 0 || number >= MAX_DESCRIPTORS)
        give_up();
    state.descriptors[number].open = true;
    return (int)number;
}

static int own_epoll_create1(int flags)
{
    return note_descriptor(syscall(SYS_epoll_create1, flags));
}

static int own_eventfd(unsigned count, int flags)
{
    return note_descriptor(syscall(SYS_eventfd2, count, flags));
}

/* When this fails, nanomsg tries again later. */
static int own_socket(int family, int type, int protocol)
{
    errno = EMFILE;
    int number = state.finishing ? -1 : sys_socket(family, type, protocol);
    return number < 0 ? -1 : note_descriptor(number);
}

static int own_close(int number)
{
    if (number >= 0 && number < MAX_DESCRIPTORS)
        state.descriptors[number] = (struct descriptor){0};
    return sys_close(number);
}

/* Of the text after the scheme. */
static uint64_t hash_address(const struct sockaddr *to)
{
    const struct sockaddr_in *v4 = (const void *)to;
    const struct sockaddr_in6 *v6 = (const void *)to;
    if (to->sa_family == AF_UNIX)
        return hash_text(0, ((const struct sockaddr_un *)to)->sun_path);
    struct address address = {.port = ntohs(v4->sin_port)};
    inet_ntop(to->sa_family,
              to->sa_family == AF_INET ? (const void *)&v4->sin_addr : &v6->sin6_addr, address.host,
              sizeof address.host);
    return hash_text(0, address_format(&address).text);
}

static int own_connect(int number, const struct sockaddr *to, socklen_t size)
{
    state.descriptors[number].state = LINK_CONNECTING;
    state.descriptors[number].local = to->sa_family == AF_UNIX;
    state.descriptors[number].address_hash = hash_address(to);
    return sys_connect(number, to, size);
}

/* All that a subscriber ever sends is its greeting. */
static ssize_t own_recvmsg(int number, struct msghdr *message, int flags)
{
    ssize_t received = syscall(SYS_recvmsg, number, message, flags);
    if (received > 0)
        state.descriptors[number].state = LINK_UP;
    return received;
}

static ssize_t own_sendmsg(int number, const struct msghdr *message, int flags)
{
    ssize_t bytes = 0, sent = syscall(SYS_sendmsg, number, message, flags);
    for (size_t i = 0; i < message->msg_iovlen; i++)
        bytes += (ssize_t)message->msg_iov[i].iov_len;
    state.descriptors[number].writing = sent < bytes;
    return sent;
}

/* The program may be changing its environment, and NN_PRINT_ERRORS is meant for its own copy. */
static char *own_getenv(const char *name)
{
    (void)name;
    return NULL;
}

static const struct replacement replacements[] = {
    {"malloc", own_malloc},
    {"realloc", own_realloc},
    {"free", own_free},
    {"pthread_create", own_pthread_create},
    {"epoll_create1", own_epoll_create1},
    {"epoll_wait", own_epoll_wait},
    {"eventfd", own_eventfd},
    {"socket", own_socket},
    {"connect", own_connect},
    {"recvmsg", own_recvmsg},
    {"sendmsg", own_sendmsg},
    {"close", own_close},
    {"getenv", own_getenv},
    /* A failed assertion starts with one of these. */
    {"abort", give_up},
    {"__assert_fail", give_up},
    {"backtrace", give_up},
    {"fprintf", give_up},
    {"__fprintf_chk", give_up},
    /* These would wait for the worker, or start a thread. */
    {"sem_wait", give_up},
    {"pthread_cond_wait", give_up},
    {"getaddrinfo_a", give_up},
    {0},
};

static struct {
    __typeof__(nn_socket) *socket;
    __typeof__(nn_setsockopt) *setsockopt;
    __typeof__(nn_connect) *connect;
    __typeof__(nn_shutdown) *shutdown;
    __typeof__(nn_send) *send;
} nn;

static const struct entry_point entry_points[] = {
    {"nn_socket", &nn.socket},   {"nn_setsockopt", &nn.setsockopt},
    {"nn_connect", &nn.connect}, {"nn_shutdown", &nn.shutdown},
    {"nn_send", &nn.send},       {0},
};

static struct private_library library = {
    .soname = NANOMSG_SONAME,
    .replacements = replacements,
    .entry_points = entry_points,
};

__attribute__((constructor(101))) static void load_nanomsg(void)
{
    private_library_load(&library);
    if (!library.loaded)
        warn_once(WARNING_LIBRARY, "cannot load " NANOMSG_SONAME "; only PROF_OUTPUT is written");
}

bool nanomsg_open(void)
{
    if (state.open || !LOAD_ACQUIRE(library.loaded))
        return state.open;
    private_library_reset(&library);
    if (_setjmp(state.way_out))
        return false;
    state.socket = nn.socket(AF_SP, NN_PUB);
    if (state.socket < 0 || !state.worker)
        give_up();
    state.open = true;
    return true;
}

bool nanomsg_is_open(void)
{
    return state.open;
}

/* Not by nn_close, which waits for the worker. */
void nanomsg_close(void)
{
    FOR_EACH_DESCRIPTOR (each)
        if (each->open)
            own_close((int)(each - state.descriptors));
    while (!LIST_EMPTY(&state.allocations))
        own_free(LIST_FIRST(&state.allocations) + 1);
    state.open = state.finishing = false;
}

void nanomsg_after_fork(void)
{
    memset(&state, 0, sizeof state);
}

static void set_option(int option, int value)
{
    nn.setsockopt(state.socket, NN_SOL_SOCKET, option, &value, sizeof value);
}

int nanomsg_connect(const char *address, int retry_ms)
{
    if (!state.open)
        return -1;
    if (_setjmp(state.way_out))
        return -1;
    set_option(NN_IPV4ONLY, !strchr(address, '['));
    set_option(NN_RECONNECT_IVL, retry_ms);
    return nn.connect(state.socket, address);
}

void nanomsg_disconnect(int endpoint)
{
    if (!state.open)
        return;
    if (!_setjmp(state.way_out))
        nn.shutdown(state.socket, endpoint);
}

void nanomsg_send(const char *bytes, size_t length)
{
    if (!state.open)
        return;
    if (!_setjmp(state.way_out))
        nn.send(state.socket, bytes, length, NN_DONTWAIT);
}

bool nanomsg_run(int wait_ms)
{
    if (!state.open)
        return false;
    state.wait_ms = wait_ms;
    state.passes = 0;
    state.had_events = false;
    if (!_setjmp(state.way_out))
        state.worker(state.worker_argument);
    return state.had_events;
}

enum link_state nanomsg_link(const char *address)
{
    uint64_t hash = hash_text(0, address + strlen("tcp://"));
    enum link_state best = LINK_DOWN;
    FOR_EACH_DESCRIPTOR (each)
        if (each->address_hash == hash && each->state > best)
            best = each->state;
    return best;
}

bool nanomsg_is_connecting(void)
{
    FOR_EACH_DESCRIPTOR (each)
        if (each->state == LINK_CONNECTING)
            return true;
    return false;
}

bool nanomsg_is_writing(void)
{
    FOR_EACH_DESCRIPTOR (each)
        if (each->state == LINK_UP && each->writing)
            return true;
    return false;
}

/* When a local peer hangs up, a subscriber discards the message that its program has not yet taken.
 * It sees a half-close only as it reads on after that message, and then closes its end: which is
 * our receipt. Over TCP, a close is a half-close. */
bool nanomsg_finish(void)
{
    bool finished = true;
    state.finishing = true;
    FOR_EACH_DESCRIPTOR (each) {
        if (each->state != LINK_UP)
            continue;
        if (each->local && !each->writing && !each->half_closed)
            each->half_closed = shutdown((int)(each - state.descriptors), SHUT_WR) == 0;
        finished &= !each->local && !each->writing;
    }
    return finished;
}
