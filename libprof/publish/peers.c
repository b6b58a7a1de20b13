/* The addresses in PROF_CONNECT, with host names turned into numbers. */
#include "libprof/publish/peers.h"

#include "libprof/base/atomic.h"
#include "libprof/base/clock_source.h"
#include "libprof/base/settings.h"
#include "libprof/base/warning.h"
#include "libprof/publish/own_thread.h"

#include <arpa/inet.h>
#include <poll.h>
#include <stdio.h>

static struct peers *to_resolve;

static void write_tcp(const struct address *numbers, char address[PEER_ADDRESS_SIZE])
{
    snprintf(address, PEER_ADDRESS_SIZE, "tcp://%.100s", address_format(numbers).text);
}

/* Numbers need no resolver, which would call malloc. They are spelt as inet_ntop does. */
static bool parse_tcp(struct peer *peer, const char *text, size_t length)
{
    struct address given;
    if (!address_parse(&given, text, length) || !given.port)
        return false;
    int family = strchr(given.host, ':') ? AF_INET6 : AF_INET;
    struct in6_addr numbers;
    if (inet_pton(family, given.host, &numbers) == 1 &&
        inet_ntop(family, &numbers, given.host, sizeof given.host))
        write_tcp(&given, peer->address);
    else
        peer->named = given;
    return true;
}

static bool parse(struct peer *peer, const char *text, size_t length)
{
    *peer = (struct peer){.endpoint = -1, .old_endpoint = -1, .answered_ns = clock_monotonic_ns()};
    const char *path = address_after_scheme(text, "ipc");
    if (!path)
        return parse_tcp(peer, text, length);
    int path_length = (int)(text + length - path);
    return path_length > 0 &&
           snprintf(peer->address, PEER_ADDRESS_SIZE, "ipc://%s%.*s",
                    *path == '/' ? "" : settings.folder, path_length, path) < PEER_ADDRESS_SIZE;
}

void peers_parse(struct peers *peers)
{
    static const char separators[] = ", \t\r\n";
    const char *list = settings.connect;
    peers->count = 0;
    peers->resolving = false;
    for (size_t length; *(list += strspn(list, separators)); list += length) {
        length = strcspn(list, separators);
        if (peers->count == MAX_PEERS)
            warn_once(WARNING_CONNECT,
                      "PROF_CONNECT has more than %d addresses; the rest are ignored", MAX_PEERS);
        else if (parse(&peers->items[peers->count], list, length))
            peers->count++;
        else
            warn_once(WARNING_CONNECT,
                      "PROF_CONNECT: %.*s is not tcp://host:port, or ipc:// and a whole path of "
                      "at most %d bytes; it is ignored",
                      length < 200 ? (int)length : 200, list, SOCKET_MAX_PATH);
    }
}

static void resolve(void)
{
    struct peers *peers = to_resolve;
    for (struct peer *peer = peers->items; peer < peers->items + peers->count; peer++) {
        if (!*peer->named.host)
            continue;
        struct address found = peer->named;
        int status = address_resolve(&found, 0);
        if (status)
            warn_once(WARNING_PEER, "PROF_CONNECT: cannot find %s (%s); still trying",
                      peer->named.host, gai_strerror(status));
        else
            write_tcp(&found, peer->found);
    }
    STORE_RELEASE(peers->resolved, true);
}

void peers_resolve(struct peers *peers)
{
    for (size_t i = 0; i < peers->count && !peers->resolving; i++) {
        if (*peers->items[i].named.host) {
            STORE(peers->resolved, false);
            to_resolve = peers;
            peers->resolving = !own_thread_start(OWN_THREAD_RESOLVER, resolve, &peers->resolver);
        }
    }
}

bool peers_update(struct peers *peers, unsigned wait_ms)
{
    while (peers->resolving && !LOAD_ACQUIRE(peers->resolved) && wait_ms--)
        poll(NULL, 0, 1);
    if (!peers->resolving || !LOAD_ACQUIRE(peers->resolved))
        return false;
    peers_finish(peers, true);
    bool changed = false;
    for (struct peer *peer = peers->items; peer < peers->items + peers->count; peer++) {
        if (*peer->found && strcmp(peer->found, peer->address) != 0) {
            memcpy(peer->address, peer->found, PEER_ADDRESS_SIZE);
            changed = true;
        }
    }
    return changed;
}

void peers_finish(struct peers *peers, bool wait)
{
    if (peers->resolving && wait)
        pthread_join(peers->resolver, NULL);
    else if (peers->resolving)
        pthread_detach(peers->resolver);
    peers->resolving = false;
}

void peer_warn(const struct peer *peer, const char *problem)
{
    warn_once(WARNING_PEER, "PROF_CONNECT: %s %s",
              *peer->named.host ? address_format(&peer->named).text : peer->address, problem);
}
