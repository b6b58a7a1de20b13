/* Serves /metrics over HTTP, from a thread of its own. */
#pragma once

#include "protocol/containers/text.h"

#include <sys/socket.h>

struct http_server {
    void (*write_page)(void *context, struct text *page); /* called on the server's thread */
    void *context;
    unsigned port; /* set by http_start: the one it got, if asked for 0 */
    struct MHD_Daemon *daemon;
};

/* False, with the cause in errno, if it cannot listen there. */
bool http_start(struct http_server *server, const struct sockaddr *address);
void http_stop(struct http_server *server);
