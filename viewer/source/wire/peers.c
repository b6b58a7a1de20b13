/* The TCP sockets of this process. */
#include "viewer/source/wire/peers.h"

#include "viewer/model/must.h"
#include "viewer/source/sources.h"

#include <dirent.h>
#include <linux/sockios.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

enum {
    PATIENCE_MS = 1500, /* a stuck peer holds the others up once, too briefly for "silent" */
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

/* By descriptor: the peers that are not waited for, and when each has all its credit back. */
static struct map stuck, repaid_ns;

static descriptor_list list_sockets(bool established_only)
{
    descriptor_list sockets = {0};
    DIR *folder = opendir("/proc/self/fd");
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        int descriptor = (int)strtol(entry->d_name, NULL, 10);
        struct tcp_info info;
        if (getsockopt(descriptor, IPPROTO_TCP, TCP_INFO, &info, &(socklen_t){sizeof info}) == 0 &&
            (!established_only || info.tcpi_state == TCP_ESTABLISHED))
            *must(array_push(&sockets)) = descriptor;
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

static uint64_t owed_ns(int peer)
{
    uint64_t now_ns = sources_now_ns();
    const uint64_t *repaid = map_find(&repaid_ns, (uint64_t)peer);
    return repaid && *repaid > now_ns ? *repaid - now_ns : 0;
}

static void await_peer(int peer, ready_function *is_ready, uint64_t began_ns, bool alone)
{
    uint64_t key = (uint64_t)peer, asked_ns = sources_now_ns(), owed = alone ? 0 : owed_ns(peer);
    bool ready = is_ready(peer, 0);
    if (!ready && !map_find(&stuck, key) && owed < MS_IN_NS(CREDIT_MS)) {
        while (!ready && !sources_elapsed(PATIENCE_MS, began_ns))
            ready = is_ready(peer, STEP_MS);
        if (!ready)
            must(map_put(&stuck, key, true));
        uint64_t waited_ns = sources_now_ns() - asked_ns;
        must(map_put(&repaid_ns, key, asked_ns + owed + waited_ns * WAIT_PRICE));
    }
    if (ready)
        map_remove(&stuck, key);
}

static void await_each(ready_function *is_ready)
{
    uint64_t began_ns = sources_now_ns();
    descriptor_list peers = list_sockets(true);
    ARRAY_FOR_EACH (peer, &peers)
        await_peer(*peer, is_ready, began_ns, peers.count == 1);
    array_free(&peers);
}

void peers_await_room(void)
{
    await_each(has_room);
}

void peers_await_delivery(void)
{
    await_each(has_all);
}
