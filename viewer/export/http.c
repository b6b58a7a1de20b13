/* Serves /metrics over HTTP, with libmicrohttpd. */
#include "viewer/export/http.h"

#include "viewer/base/or_die.h"

#include <arpa/inet.h>
#include <microhttpd.h>
#include <netinet/in.h>
#include <strings.h>
#include <unistd.h>

/* Clients that connect and say nothing can hold only so much, for so long. */
enum {
    MAX_CONNECTIONS = 256,
    IDLE_SECONDS = 15,
};

static enum MHD_Result respond(struct MHD_Connection *connection, unsigned status,
                               struct text *body)
{
    or_die(!body->failed);
    struct MHD_Response *response = or_die(MHD_create_response_from_buffer(
        text_length(body), body->bytes.items, MHD_RESPMEM_MUST_FREE));
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE,
                            "text/plain; version=0.0.4; charset=utf-8");
    MHD_add_response_header(response, MHD_HTTP_HEADER_ALLOW, "GET, HEAD");
    enum MHD_Result result = MHD_queue_response(connection, status, response);
    MHD_destroy_response(response);
    return result;
}

static bool is_loopback(int family, const void *address)
{
    if (family == AF_INET)
        return *(const uint8_t *)address == IN_LOOPBACKNET;
    const struct in6_addr *v6 = address;
    return IN6_IS_ADDR_LOOPBACK(v6) ||
           (IN6_IS_ADDR_V4MAPPED(v6) && is_loopback(AF_INET, &v6->s6_addr[12]));
}

/* A web page can point its own name at 127.0.0.1 and then read what answers there, but the browser
 * still sends that name. Any port is fine, since a tunnel has its own. */
static bool is_our_host(const struct http_server *server, const char *header)
{
    if (!server->on_loopback || !header)
        return true;
    bool is_ipv6 = *header == '[';
    char *host = or_die(strndup(header + is_ipv6, strcspn(header + is_ipv6, is_ipv6 ? "]" : ":")));
    int family = is_ipv6 ? AF_INET6 : AF_INET;
    struct in6_addr number;
    bool ours = strcasecmp(host, "localhost") == 0 || strcasecmp(host, server->name) == 0 ||
                (inet_pton(family, host, &number) == 1 && is_loopback(family, &number));
    free(host);
    return ours;
}

/* Answering at the first call, before any body is read, also closes the connection afterwards. */
static enum MHD_Result answer(void *context, struct MHD_Connection *connection, const char *url,
                              const char *method, __attribute__((unused)) const char *version,
                              __attribute__((unused)) const char *upload,
                              __attribute__((unused)) size_t *upload_size,
                              __attribute__((unused)) void **request)
{
    const struct http_server *server = context;
    bool reads = !strcmp(method, MHD_HTTP_METHOD_GET) || !strcmp(method, MHD_HTTP_METHOD_HEAD);
    struct text body = {0};
    if (!is_our_host(server, MHD_lookup_connection_value(connection, MHD_HEADER_KIND,
                                                         MHD_HTTP_HEADER_HOST))) {
        text_add(&body,
                 "profview serves on loopback, so Host must be localhost or a loopback address\n");
        return respond(connection, MHD_HTTP_FORBIDDEN, &body);
    }
    if (!reads || strcmp(url, "/metrics") != 0) {
        text_add(&body, "profview answers only GET /metrics\n");
        return respond(connection, reads ? MHD_HTTP_NOT_FOUND : MHD_HTTP_METHOD_NOT_ALLOWED, &body);
    }
    server->write_page(server->context, &body);
    return respond(connection, MHD_HTTP_OK, &body);
}

/* libmicrohttpd could do this, but errno does not survive its failure. */
static int listen_at(const struct sockaddr *address)
{
    int on = 1, fd = socket(address->sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0)
        return -1;
    bool is_ipv6 = address->sa_family == AF_INET6;
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    if (is_ipv6)
        setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &on, sizeof on);
    socklen_t length = is_ipv6 ? sizeof(struct sockaddr_in6) : sizeof(struct sockaddr_in);
    if (bind(fd, address, length) == 0 && listen(fd, SOMAXCONN) == 0)
        return fd;
    close(fd);
    return -1;
}

bool http_start(struct http_server *server, const struct address *address)
{
    server->on_loopback = address->socket.any.sa_family == AF_INET6
                              ? is_loopback(AF_INET6, &address->socket.v6.sin6_addr)
                              : is_loopback(AF_INET, &address->socket.v4.sin_addr);
    int fd = listen_at(&address->socket.any);
    if (fd < 0)
        return false;
    server->daemon =
        MHD_start_daemon(MHD_USE_AUTO_INTERNAL_THREAD, 0, NULL, NULL, answer, server,
                         MHD_OPTION_LISTEN_SOCKET, fd, MHD_OPTION_CONNECTION_LIMIT, MAX_CONNECTIONS,
                         MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS, MHD_OPTION_END);
    if (server->daemon)
        server->port = MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_BIND_PORT)->port;
    return server->daemon;
}

void http_stop(struct http_server *server)
{
    MHD_stop_daemon(server->daemon);
}
