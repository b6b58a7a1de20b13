/* A TCP address as users write it. */
#include "protocol/address.h"

#include <stdio.h>
#include <string.h>

/* Not strncasecmp: in a Turkish locale, it takes "IPC" and "ipc" for different words. */
const char *address_after_scheme(const char *given, const char *scheme)
{
    for (; *scheme; given++, scheme++)
        if (*given != *scheme && *given != *scheme - 'a' + 'A')
            return NULL;
    return strncmp(given, "://", 3) == 0 ? given + 3 : NULL;
}

/* A slash may follow, as in any URL. */
static bool parse_port(const char *given, uint16_t *port)
{
    const char *next = given;
    unsigned number = 0;
    for (; *next >= '0' && *next <= '9' && number <= UINT16_MAX; next++)
        number = 10 * number + (unsigned)(*next - '0');
    *port = (uint16_t)number;
    return next > given && number <= UINT16_MAX && (!*next || strcmp(next, "/") == 0);
}

static bool parse_host(const char *given, size_t length, char host[ADDRESS_HOST_SIZE])
{
    if (length > 2 && given[0] == '[' && given[length - 1] == ']') {
        given++;
        length -= 2;
    } else if (strcspn(given, ":/[]") < length) {
        return false;
    } else if (length == 0 || (length == 1 && *given == '*')) {
        given = length ? "0.0.0.0" : "127.0.0.1";
        length = strlen(given);
    }
    return snprintf(host, ADDRESS_HOST_SIZE, "%.*s", (int)length, given) < ADDRESS_HOST_SIZE;
}

bool address_parse(struct address *address, const char *given, size_t length)
{
    char copy[sizeof "tcp:///" + sizeof(struct address_text)] = {0};
    *address = (struct address){0};
    if (length >= sizeof copy)
        return false;
    memcpy(copy, given, length);
    const char *host = address_after_scheme(copy, "tcp");
    host = host ? host : copy;
    const char *colon = strrchr(host, ':');
    return parse_host(host, colon ? (size_t)(colon - host) : 0, address->host) &&
           parse_port(colon ? colon + 1 : host, &address->port);
}

int address_resolve(struct address *address, int flags)
{
    char port[sizeof "65535"];
    snprintf(port, sizeof port, "%u", address->port);
    struct addrinfo *found;
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = flags | AI_NUMERICSERV};
    int failure = getaddrinfo(address->host, port, &hints, &found);
    if (failure)
        return failure;
    const struct addrinfo *best = found;
    for (const struct addrinfo *other = found->ai_next; other; other = other->ai_next)
        if (best->ai_family != AF_INET && other->ai_family == AF_INET)
            best = other;
    address->socket_size = best->ai_addrlen;
    memcpy(&address->socket, best->ai_addr, best->ai_addrlen);
    freeaddrinfo(found);
    return getnameinfo(&address->socket.any, address->socket_size, address->host,
                       sizeof address->host, NULL, 0, NI_NUMERICHOST);
}

struct address_text address_format(const struct address *address)
{
    struct address_text out;
    snprintf(out.text, sizeof out.text, strchr(address->host, ':') ? "[%s]:%u" : "%s:%u",
             address->host, address->port);
    return out;
}
