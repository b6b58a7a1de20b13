/* The addresses in PROF_CONNECT, with host names turned into numbers. */
#include "libprof/publish/peers.h"

#include "libprof/base/atomic.h"
#include "libprof/base/settings.h"
#include "libprof/base/warning.h"

#include <poll.h>
#include <stdio.h>

/* Prefers IPv4: that is what a listener without a host is on. Returns getaddrinfo's status. */
static int look_up(const char *host, const char *port, int flags, char address[ADDRESS_SIZE])
{
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = flags}, *answers;
    int status = getaddrinfo(host, NULL, &hints, &answers);
    if (status)
        return status;
    const struct addrinfo *best = answers;
    while (best->ai_family != AF_INET && best->ai_next)
        best = best->ai_next;
    best = best->ai_family == AF_INET ? best : answers;
    char number[64];
    status = getnameinfo(best->ai_addr, best->ai_addrlen, number, sizeof number, NULL, 0,
                         NI_NUMERICHOST);
    bool six = best->ai_family == AF_INET6;
    if (!status)
        snprintf(address, ADDRESS_SIZE, "tcp://%s%s%s:%s", six ? "[" : "", number, six ? "]" : "",
                 port);
    freeaddrinfo(answers);
    return status;
}

static bool parse_tcp(struct peer *peer, char *host)
{
    char *colon = strrchr(host, ':'), *end;
    unsigned long port = colon ? strtoul(colon + 1, &end, 10) : 0;
    if (!port || port > UINT16_MAX || (*end && strcmp(end, "/") != 0))
        return false;
    snprintf(peer->port, sizeof peer->port, "%lu", port);
    *colon = '\0';
    if (*host == '[' && colon[-1] == ']') {
        colon[-1] = '\0';
        host++;
    }
    return look_up(*host ? host : "127.0.0.1", peer->port, AI_NUMERICHOST, peer->address) == 0 ||
           (size_t)snprintf(peer->host, sizeof peer->host, "%s", host) < sizeof peer->host;
}

static bool parse(struct peer *peer, const char *text, size_t length)
{
    char copy[sizeof peer->host + 32];
    size_t scheme = strlen("tcp://");
    *peer = (struct peer){.endpoint = -1, .old_endpoint = -1};
    if (length <= scheme || length >= sizeof copy)
        return false;
    snprintf(copy, sizeof copy, "%.*s", (int)length, text);
    if (strncasecmp(copy, "tcp://", scheme) == 0)
        return parse_tcp(peer, copy + scheme);
    const char *path = copy + scheme, *folder = *path == '/' ? "" : settings.folder;
    return strncasecmp(copy, "ipc://", scheme) == 0 &&
           snprintf(peer->address, ADDRESS_SIZE, "ipc://%s%s", folder, path) < ADDRESS_SIZE;
}

void peers_parse(struct peers *peers, const char *list)
{
    static const char separators[] = ", \t\r\n";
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
            warn_once(
                WARNING_CONNECT,
                "PROF_CONNECT: %.*s is not tcp://host:port, or ipc:// and a whole path of at most "
                "%d bytes; it is ignored",
                length < 200 ? (int)length : 200, list, SOCKET_MAX_PATH);
    }
}

static void *resolve(void *argument)
{
    struct peers *peers = argument;
    for (struct peer *each = peers->items; each < peers->items + peers->count; each++) {
        int status = *each->host ? look_up(each->host, each->port, 0, each->found) : 0;
        if (status)
            warn_once(WARNING_CONNECT, "PROF_CONNECT: cannot find %s (%s); still trying",
                      each->host, gai_strerror(status));
    }
    STORE_RELEASE(peers->resolved, true);
    return NULL;
}

void peers_resolve(struct peers *peers)
{
    for (size_t i = 0; i < peers->count && !peers->resolving; i++) {
        if (*peers->items[i].host) {
            STORE(peers->resolved, false);
            peers->resolving = pthread_create(&peers->resolver, NULL, resolve, peers) == 0;
        }
    }
}

void peers_update(struct peers *peers, unsigned wait_ms)
{
    while (peers->resolving && !LOAD_ACQUIRE(peers->resolved) && wait_ms--)
        poll(NULL, 0, 1);
    if (!peers->resolving || !LOAD_ACQUIRE(peers->resolved))
        return;
    peers_finish(peers);
    for (struct peer *each = peers->items; each < peers->items + peers->count; each++)
        if (*each->found)
            memcpy(each->address, each->found, ADDRESS_SIZE);
}

void peers_finish(struct peers *peers)
{
    if (peers->resolving)
        pthread_join(peers->resolver, NULL);
    peers->resolving = false;
}
