/* The two sources that read a TCP socket: tcp://, which dials a relay, and --listen. */
#include "viewer/source/source.h"

#include "viewer/base/or_die.h"
#include "viewer/source/carrier.h"

#include <errno.h>
#include <sys/socket.h>

static void look_after(struct source *source, struct carrier *carrier)
{
    if (carrier_start(carrier)) {
        source_watch(source, carrier->child.data);
        source_watch(source, carrier->child.notes);
    }
    for (const char *news; (news = carrier_news(carrier));)
        source_say(source, "%s", news);
    source->status.link = carrier->up ? LINK_UP : LINK_LOST;
}

static bool tcp_fetch(struct source *source)
{
    struct carrier *carrier = source->state;
    if (!source->stopped)
        look_after(source, carrier);
    if (!carrier->child.pid)
        return false;
    ssize_t length = source_read(source, carrier->child.data);
    if (length > 0)
        return true;
    if ((length < 0 && errno == EAGAIN) || source->stopped)
        return false;
    splitter_end(&source->splitter);
    look_after(source, carrier);
    const char *news = carrier_reap(carrier);
    if (news)
        source_say(source, "%s", news);
    return true;
}

static void tcp_await(struct source *source)
{
    carrier_await(source->state);
    look_after(source, source->state);
}

static void tcp_stop(struct source *source)
{
    const struct carrier *carrier = source->state;
    if (carrier->child.pid)
        shutdown(carrier->child.data, SHUT_RD);
}

static void tcp_close(struct source *source)
{
    carrier_close(source->state);
    free(source->state);
}

static const struct source_kind tcp_kind = {
    .fetch = tcp_fetch,
    .await = tcp_await,
    .stop = tcp_stop,
    .close = tcp_close,
};

static void open_carrier(struct source *source, enum wire_role role, const char *address)
{
    struct carrier *carrier = or_die(malloc(sizeof *carrier));
    struct text error = {0}, label = {0};
    bool opened = carrier_open(carrier, role, address, &error);
    text_addf(&label, "%s%s", role == WIRE_COLLECT ? "--listen " : "",
              opened ? text_string(&carrier->address) : address);
    source_label(source, text_string(&label));
    source->status.live = true;
    if (opened) {
        source->state = carrier;
        source->kind = &tcp_kind;
        look_after(source, carrier);
    } else {
        source_fail(source, "%s", text_string(&error));
        carrier_close(carrier);
        free(carrier);
    }
    text_free(&error);
    text_free(&label);
}

void tcp_open(struct source *source, const char *url)
{
    open_carrier(source, WIRE_DIAL, url);
}

void tcp_listen(struct source *source, const char *address)
{
    open_carrier(source, WIRE_COLLECT, address);
}
