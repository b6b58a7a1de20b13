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
    UNREACHABLE_MS = 10000,
    PROBE_SECONDS = 3,
};

struct peer {
    int descriptor;
    bool established;
};

typedef ARRAY(struct peer) peer_list;

/* The descriptors of the peers that are not waited for. */
static struct map stuck;

static peer_list list_sockets(void)
{
    peer_list peers = {0};
    DIR *folder = opendir("/proc/self/fd");
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        int descriptor = (int)strtol(entry->d_name, NULL, 10);
        struct tcp_info info;
        if (getsockopt(descriptor, IPPROTO_TCP, TCP_INFO, &info, &(socklen_t){sizeof info}) == 0)
            *must(array_push(&peers)) =
                (struct peer){descriptor, info.tcpi_state == TCP_ESTABLISHED};
    }
    if (folder)
        closedir(folder);
    return peers;
}

static void set_option(const struct peer *peer, int level, int option, int value)
{
    setsockopt(peer->descriptor, level, option, &value, sizeof value);
}

void peers_keep_alive(void)
{
    peer_list peers = list_sockets();
    ARRAY_FOR_EACH (peer, &peers) {
        set_option(peer, SOL_SOCKET, SO_KEEPALIVE, 1);
        set_option(peer, IPPROTO_TCP, TCP_KEEPIDLE, PROBE_SECONDS);
        set_option(peer, IPPROTO_TCP, TCP_KEEPINTVL, PROBE_SECONDS);
        set_option(peer, IPPROTO_TCP, TCP_USER_TIMEOUT, UNREACHABLE_MS);
    }
    array_free(&peers);
}

size_t peers_count(void)
{
    size_t count = 0;
    peer_list peers = list_sockets();
    ARRAY_FOR_EACH (peer, &peers)
        count += peer->established;
    array_free(&peers);
    return count;
}

static bool has_room(const struct peer *peer, int timeout_ms)
{
    return poll(&(struct pollfd){.fd = peer->descriptor, .events = POLLOUT}, 1, timeout_ms) > 0;
}

static bool has_all(const struct peer *peer, int timeout_ms)
{
    int unacknowledged = 0;
    ioctl(peer->descriptor, SIOCOUTQ, &unacknowledged);
    if (unacknowledged)
        poll(NULL, 0, timeout_ms);
    return !unacknowledged;
}

static void await_each(bool (*is_ready)(const struct peer *peer, int timeout_ms))
{
    uint64_t deadline_ns = sources_now_ns() + MS_IN_NS(PATIENCE_MS);
    peer_list peers = list_sockets();
    ARRAY_FOR_EACH (peer, &peers) {
        uint64_t key = (uint64_t)peer->descriptor;
        bool ready = !peer->established || is_ready(peer, 0);
        while (!ready && !map_find(&stuck, key) && sources_now_ns() < deadline_ns)
            ready = is_ready(peer, 10);
        if (ready)
            map_remove(&stuck, key);
        else
            must(map_put(&stuck, key, true));
    }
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
