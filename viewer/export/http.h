/* Serves /metrics over HTTP, from a thread of its own. */
#pragma once

#include "protocol/address.h"
#include "protocol/containers/text.h"

struct http_server {
    void (*write_page)(void *context, struct text *page); /* called on the server's thread */
    void *context;
    char name[ADDRESS_HOST_SIZE]; /* the host as the user wrote it */
    bool on_loopback;             /* set by http_start; other hosts are then refused */
    unsigned port;                /* set by http_start: the one it got, if asked for 0 */
    struct MHD_Daemon *daemon;
};

/* False, with the cause in errno, if it cannot listen there. */
bool http_start(struct http_server *server, const struct address *address);
void http_stop(struct http_server *server);
