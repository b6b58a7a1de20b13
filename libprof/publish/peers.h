/* The addresses in PROF_CONNECT, with host names turned into numbers: while a name server is
 * silent, nanomsg would hold up a fork or the exit. */
#pragma once

#include "protocol/socket_dir.h"

#include <netdb.h>
#include <pthread.h>

enum {
    MAX_PEERS = 16,
    ADDRESS_SIZE = sizeof "ipc://" + SOCKET_MAX_PATH,
};

struct peers {
    size_t count;
    struct peer {
        char host[256], port[8];    /* the host is empty unless it is a name to look up */
        char address[ADDRESS_SIZE]; /* for nanomsg; empty until known */
        char found[ADDRESS_SIZE];   /* the resolver thread's answer */
        int endpoint, old_endpoint; /* the transport's, or -1 */
    } items[MAX_PEERS];
    pthread_t resolver;
    bool resolving, resolved;
};

void peers_parse(struct peers *peers, const char *list);

/* Starts to look the names up, on a thread of its own, unless that is under way. */
void peers_resolve(struct peers *peers);

/* Takes the answers, waiting at most this long for them. */
void peers_update(struct peers *peers, unsigned wait_ms);

/* Waits for a look-up under way, whose thread must not outlive the keeper. */
void peers_finish(struct peers *peers);
