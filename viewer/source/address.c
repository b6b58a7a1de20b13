/* A TCP address as users write it. */
#include "viewer/source/address.h"

#include <stdio.h>
#include <strings.h>

const char *address_after_scheme(const char *given, const char *scheme)
{
    size_t length = strlen(scheme);
    if (strncasecmp(given, scheme, length) != 0 || strncmp(given + length, "://", 3) != 0)
        return NULL;
    return given + length + 3;
}

static bool port_parse(const char *given, uint16_t *port)
{
    char *end;
    unsigned long number = strtoul(given, &end, 10);
    *port = (uint16_t)number;
    return *given >= '0' && *given <= '9' && number <= UINT16_MAX && (!*end || !strcmp(end, "/"));
}

bool address_parse(struct address *address, const char *given, struct text *error)
{
    *address = (struct address){0};
    const char *host = address_after_scheme(given, "tcp");
    host = host ? host : given;
    const char *colon = strrchr(host, ':');
    size_t length = colon ? (size_t)(colon - host) : 0;
    if (length > 2 && host[0] == '[' && host[length - 1] == ']') {
        host++;
        length -= 2;
    } else if (strcspn(host, ":/") < length) {
        length = SIZE_MAX;
    }
    if (length >= sizeof address->host || !port_parse(colon ? colon + 1 : host, &address->port)) {
        text_add(error,
                 "not a TCP address: write HOST:PORT or [IPV6]:PORT, with a port up to 65535");
        return false;
    }
    memcpy(address->host, host, length);
    if (!length || strcmp(address->host, "*") == 0)
        snprintf(address->host, sizeof address->host, "%s", length ? "0.0.0.0" : "127.0.0.1");
    return true;
}

bool address_resolve(struct address *address, struct text *error)
{
    char port[sizeof "65535"];
    snprintf(port, sizeof port, "%u", address->port);
    struct addrinfo *found, hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    int failure = getaddrinfo(address->host, port, &hints, &found);
    if (failure) {
        text_addf(error, "cannot look up the host: %s", gai_strerror(failure));
        return false;
    }
    const struct addrinfo *best = found;
    for (const struct addrinfo *other = found->ai_next; other; other = other->ai_next)
        if (best->ai_family != AF_INET && other->ai_family == AF_INET)
            best = other;
    address->socket_size = best->ai_addrlen;
    memcpy(&address->socket, best->ai_addr, best->ai_addrlen);
    getnameinfo(best->ai_addr, best->ai_addrlen, address->host, sizeof address->host, NULL, 0,
                NI_NUMERICHOST);
    freeaddrinfo(found);
    return true;
}

void address_write(const struct address *address, struct text *out)
{
    text_addf(out, strchr(address->host, ':') ? "[%s]:%u" : "%s:%u", address->host, address->port);
}
