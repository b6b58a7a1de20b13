/* The addresses in PROF_CONNECT. Host names are looked up on a thread of their own, so that a
 * silent name server holds up neither the summaries nor the exit. */
#pragma once

#include "protocol/address.h"
#include "protocol/socket_dir.h"

#include <pthread.h>

enum {
    MAX_PEERS = 16,
    PEER_ADDRESS_SIZE = sizeof "ipc://" + SOCKET_MAX_PATH,
};

struct peers {
    size_t count;
    struct peer {
        struct address named;            /* its host is empty unless it is a name to look up */
        char address[PEER_ADDRESS_SIZE]; /* for nanomsg; empty until known */
        char found[PEER_ADDRESS_SIZE];   /* the resolver's answer */
        int endpoint, old_endpoint;      /* the transport's, or -1 */
        uint64_t answered_ns;            /* likewise; at first, the start */
    } items[MAX_PEERS];
    pthread_t resolver;
    bool resolving;
    bool resolved; /* the resolver releases it after its answers; peers_update acquires it */
};

void peers_parse(struct peers *peers);

/* Starts to look the names up, unless that is under way. */
void peers_resolve(struct peers *peers);

/* Takes the answers, waiting at most this long for them. True if an address has changed. */
bool peers_update(struct peers *peers, unsigned wait_ms);

/* Lets go of a look-up under way, or waits for it. */
void peers_finish(struct peers *peers, bool wait);

/* Says, once for all peers, what is wrong with this one. */
void peer_warn(const struct peer *peer, const char *problem);
