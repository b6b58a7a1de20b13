/* A TCP address as users write it: PORT, :PORT, HOST:PORT, [IPV6]:PORT or *:PORT, each with or
 * without tcp:// before it. No host means loopback, and * every IPv4 interface.
 * Nothing here depends on the locale, and only address_resolve allocates. */
#pragma once

#include <netdb.h>
#include <stdbool.h>
#include <stdint.h>

#define ADDRESS_SYNTAX_ERROR \
    "not a TCP address: write HOST:PORT or [IPV6]:PORT, with a port up to 65535"

enum {
    ADDRESS_HOST_SIZE = 256
};

struct address {
    char host[ADDRESS_HOST_SIZE];
    uint16_t port; /* 0 asks a listener to pick a free one */
    union {        /* filled by address_resolve */
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
    } socket;
    socklen_t socket_size;
};

struct address_text {
    char text[sizeof "[]:65535" + ADDRESS_HOST_SIZE];
};

/* Reads `length` bytes, which need no NUL after them. False if they are no address. */
bool address_parse(struct address *address, const char *given, size_t length);

/* Looks a parsed address up, preferring IPv4, and turns its host into numbers. The flags and the
 * result are getaddrinfo's. It may block, unless the flags have AI_NUMERICHOST. */
int address_resolve(struct address *address, int flags);

/* "HOST:PORT" or "[IPV6]:PORT". */
struct address_text address_format(const struct address *address);

/* What follows "scheme://", in any letter case; NULL if `given` starts otherwise. */
const char *address_after_scheme(const char *given, const char *scheme);
