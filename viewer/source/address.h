/* A TCP address as users write it: PORT, :PORT, HOST:PORT, [IPV6]:PORT or *:PORT, each with or
 * without tcp:// before it. No host means loopback, and * every interface. */
#pragma once

#include "protocol/containers/text.h"

#include <netdb.h>
#include <stdint.h>

struct address {
    char host[NI_MAXHOST];
    uint16_t port; /* 0 asks a listener to pick a free one */
    union {        /* filled by address_resolve */
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
    } socket;
    socklen_t socket_size;
};

/* On failure these two add the cause, in words that follow the address, to `error`. */
bool address_parse(struct address *address, const char *given, struct text *error);

/* Looks a parsed address up, preferring IPv4, and turns its host into numbers. May block. */
bool address_resolve(struct address *address, struct text *error);

/* Adds "HOST:PORT". */
void address_write(const struct address *address, struct text *out);

/* What follows "scheme://", in any letter case; NULL if `given` starts otherwise. */
const char *address_after_scheme(const char *given, const char *scheme);
