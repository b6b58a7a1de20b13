/* The TCP sockets of this process. */
#include "viewer/source/wire/peers.h"

#include "viewer/base/or_die.h"
#include "viewer/source/sources.h"

#include <dirent.h>
#include <linux/sockios.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

enum {
    PATIENCE_MS = 1500, /* a stuck viewer holds the others up once, too briefly for "silent" */
    STEP_MS = 10,
    /* A wait for one peer among several costs it four times as long in credit, which time pays
     * back. So it may hold the others up for 5 s in a burst, and a quarter of the time at length.
     */
    WAIT_PRICE = 4,
    CREDIT_MS = 15000,
    UNREACHABLE_MS = 10000,
    PROBE_SECONDS = 3,
};

typedef ARRAY(int) descriptor_list;
typedef bool ready_function(int peer, int timeout_ms);

/* By descriptor, when each peer has all its credit back. */
static struct map repaid_ns;

static bool read_info(int descriptor, struct tcp_info *info)
{
    return getsockopt(descriptor, IPPROTO_TCP, TCP_INFO, info, &(socklen_t){sizeof *info}) == 0;
}

static descriptor_list list_sockets(bool established_only)
{
    descriptor_list sockets = {0};
    DIR *folder = opendir("/proc/self/fd");
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        int descriptor = (int)strtol(entry->d_name, NULL, 10);
        struct tcp_info info;
        if (read_info(descriptor, &info) &&
            (!established_only || info.tcpi_state == TCP_ESTABLISHED))
            *or_die(array_push(&sockets)) = descriptor;
    }
    if (folder)
        closedir(folder);
    return sockets;
}

static void set_option(int descriptor, int level, int option, int value)
{
    setsockopt(descriptor, level, option, &value, sizeof value);
}

void peers_keep_alive(void)
{
    descriptor_list sockets = list_sockets(false);
    ARRAY_FOR_EACH (descriptor, &sockets) {
        set_option(*descriptor, SOL_SOCKET, SO_KEEPALIVE, 1);
        set_option(*descriptor, IPPROTO_TCP, TCP_KEEPIDLE, PROBE_SECONDS);
        set_option(*descriptor, IPPROTO_TCP, TCP_KEEPINTVL, PROBE_SECONDS);
        set_option(*descriptor, IPPROTO_TCP, TCP_USER_TIMEOUT, UNREACHABLE_MS);
    }
    array_free(&sockets);
}

size_t peers_count(void)
{
    descriptor_list peers = list_sockets(true);
    size_t count = peers.count;
    array_free(&peers);
    return count;
}

static bool has_room(int peer, int timeout_ms)
{
    return poll(&(struct pollfd){.fd = peer, .events = POLLOUT}, 1, timeout_ms) > 0;
}

static bool has_all(int peer, int timeout_ms)
{
    int unacknowledged = 0;
    ioctl(peer, SIOCOUTQ, &unacknowledged);
    if (unacknowledged)
        poll(NULL, 0, timeout_ms);
    return !unacknowledged;
}

static bool has_credit(int peer)
{
    const uint64_t *repaid = map_find(&repaid_ns, (uint64_t)peer);
    return !repaid || *repaid < monotonic_ns() + MS_IN_NS(CREDIT_MS);
}

static void charge(int peer, uint64_t since_ns)
{
    const uint64_t *repaid = map_find(&repaid_ns, (uint64_t)peer);
    uint64_t from_ns = repaid && *repaid > since_ns ? *repaid : since_ns;
    or_die(map_put(&repaid_ns, (uint64_t)peer, from_ns + (monotonic_ns() - since_ns) * WAIT_PRICE));
}

static bool is_worth_waiting_for(int peer, enum peer_kind kind)
{
    struct tcp_info info;
    return read_info(peer, &info) && info.tcpi_state == TCP_ESTABLISHED &&
           (kind == PEER_COLLECTOR || info.tcpi_last_data_sent < PATIENCE_MS);
}

static void await_each(ready_function *is_ready, enum peer_kind kind)
{
    descriptor_list peers = list_sockets(true);
    ARRAY_FOR_EACH (peer, &peers) {
        bool ready = is_ready(*peer, 0);
        while (!ready && is_worth_waiting_for(*peer, kind) && has_credit(*peer)) {
            uint64_t since_ns = monotonic_ns();
            ready = is_ready(*peer, STEP_MS);
            if (peers.count > 1)
                charge(*peer, since_ns);
        }
    }
    array_free(&peers);
}

void peers_await_room(enum peer_kind kind)
{
    await_each(has_room, kind);
}

void peers_await_delivery(enum peer_kind kind)
{
    await_each(has_all, kind);
}
