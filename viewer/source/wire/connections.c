/* The kernel's sockets under nanomsg's. */
#include "viewer/source/wire/connections.h"

#include "protocol/containers/array.h"
#include "protocol/containers/map.h"
#include "viewer/base/or_die.h"
#include "viewer/source/monotonic.h"

#include <dirent.h>
#include <linux/sockios.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    PATIENCE_MS = 1500, /* under the 2 s after which the other viewers would show "silent" */
    STEP_MS = 10,
    /* Each of several peers has a budget for holding the others up. It refills in real time, and
     * waiting spends it four times as fast: 5 s in a burst, and a quarter of the time overall. */
    WAIT_COST = 4,
    BUDGET_MS = 15000,
    UNREACHABLE_MS = 10000,
    PROBE_SECONDS = 3,
};

typedef ARRAY(int) descriptor_list;
typedef bool ready_function(int peer, int timeout_ms);

/* By descriptor, when each peer's budget is full again. */
static struct map refilled_ns;

static bool read_info(int descriptor, struct tcp_info *info)
{
    return getsockopt(descriptor, IPPROTO_TCP, TCP_INFO, info, &(socklen_t){sizeof *info}) == 0;
}

static bool is_established(int descriptor)
{
    struct tcp_info info;
    return read_info(descriptor, &info) && info.tcpi_state == TCP_ESTABLISHED;
}

static bool is_listening(int descriptor)
{
    int listens = 0;
    getsockopt(descriptor, SOL_SOCKET, SO_ACCEPTCONN, &listens, &(socklen_t){sizeof listens});
    return listens;
}

static bool is_in_use(int descriptor)
{
    return is_established(descriptor) || is_listening(descriptor);
}

static descriptor_list list_descriptors(bool (*is_wanted)(int descriptor))
{
    descriptor_list sockets = {0};
    DIR *folder = opendir("/proc/self/fd");
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        int descriptor = (int)strtol(entry->d_name, NULL, 10);
        if (descriptor > STDERR_FILENO && is_wanted(descriptor))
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

void connections_configure(void)
{
    descriptor_list sockets = list_descriptors(is_in_use);
    ARRAY_FOR_EACH (descriptor, &sockets) {
        if (is_listening(*descriptor))
            listen(*descriptor, SOMAXCONN);
        set_option(*descriptor, SOL_SOCKET, SO_KEEPALIVE, 1);
        set_option(*descriptor, IPPROTO_TCP, TCP_KEEPIDLE, PROBE_SECONDS);
        set_option(*descriptor, IPPROTO_TCP, TCP_KEEPINTVL, PROBE_SECONDS);
        set_option(*descriptor, IPPROTO_TCP, TCP_USER_TIMEOUT, UNREACHABLE_MS);
    }
    array_free(&sockets);
}

size_t connections_count(void)
{
    descriptor_list peers = list_descriptors(is_established);
    size_t count = peers.count;
    array_free(&peers);
    return count;
}

uint32_t connections_quiet_ms(void)
{
    descriptor_list peers = list_descriptors(is_established);
    uint32_t quiet_ms = UINT32_MAX;
    struct tcp_info info;
    ARRAY_FOR_EACH (peer, &peers)
        if (read_info(*peer, &info) && info.tcpi_last_data_recv < quiet_ms)
            quiet_ms = info.tcpi_last_data_recv;
    array_free(&peers);
    return quiet_ms;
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

static bool has_budget(int peer)
{
    const uint64_t *refilled = map_find(&refilled_ns, (uint64_t)peer);
    return !refilled || *refilled < monotonic_ns() + MS_IN_NS(BUDGET_MS);
}

static void charge(int peer, uint64_t since_ns)
{
    const uint64_t *refilled = map_find(&refilled_ns, (uint64_t)peer);
    uint64_t from_ns = refilled && *refilled > since_ns ? *refilled : since_ns;
    or_die(
        map_put(&refilled_ns, (uint64_t)peer, from_ns + (monotonic_ns() - since_ns) * WAIT_COST));
}

static bool is_worth_waiting_for(int peer, enum peer_kind kind)
{
    struct tcp_info info;
    return read_info(peer, &info) && info.tcpi_state == TCP_ESTABLISHED &&
           (kind == PEER_COLLECTOR || info.tcpi_last_data_sent < PATIENCE_MS);
}

static void await_each(ready_function *is_ready, enum peer_kind kind)
{
    descriptor_list peers = list_descriptors(is_established);
    ARRAY_FOR_EACH (peer, &peers) {
        bool ready = is_ready(*peer, 0);
        while (!ready && is_worth_waiting_for(*peer, kind) && has_budget(*peer)) {
            uint64_t since_ns = monotonic_ns();
            ready = is_ready(*peer, STEP_MS);
            if (peers.count > 1)
                charge(*peer, since_ns);
        }
    }
    array_free(&peers);
}

void connections_await_room(enum peer_kind kind)
{
    await_each(has_room, kind);
}

void connections_await_delivery(enum peer_kind kind)
{
    await_each(has_all, kind);
}
