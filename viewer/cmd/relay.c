/* profview relay: passes summaries on, to standard output, to viewers or to a collector. */
#include "viewer/cmd/batch.h"

#include "viewer/source/outlet.h"

#include <errno.h>
#include <poll.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
    OPTION_SERVE,
    OPTION_TO,
};

enum {
    STALE_SECONDS = 10
};

static const struct command_option options[] = {
    [OPTION_SERVE] = {"serve", "ADDRESS", "serve viewers on [HOST:]PORT; no host means loopback"},
    [OPTION_TO] = {"to", "ADDRESS", "send to the profview --listen at HOST:PORT"},
    {0},
};

struct relay {
    struct outlet *outlet; /* NULL for standard output */
    bool greeted, has_skipped;
};

/* Past stdio, so that no line waits in a buffer. A reader that has left is no news to anyone. */
static bool print_line(const char *json, size_t length)
{
    for (size_t done = 0; done <= length;) {
        struct iovec parts[] = {{(void *)(json + done), length - done}, {(void *)"\n", 1}};
        ssize_t written = writev(STDOUT_FILENO, parts, COUNT_OF(parts));
        if (written < 0 && errno != EPIPE && errno != EINTR)
            command_error("cannot write to standard output: %s", strerror(errno));
        if (written < 0)
            return false;
        done += (size_t)written;
        if (done <= length && batch_interrupted())
            return false;
    }
    return true;
}

/* At the far end, a summary that has waited long would pass for the present. The next one holds
 * all its totals. */
static bool is_stale(struct relay *relay, const struct arrival *arrival)
{
    bool stale = !arrival->recorded && !arrival->summary->last &&
                 monotonic_ns() > arrival->received_ns + STALE_SECONDS * UINT64_C(1000000000);
    if (stale && !relay->has_skipped)
        command_error("the reader does not keep up: summaries that have waited %d s are skipped",
                      STALE_SECONDS);
    relay->has_skipped |= stale;
    return stale;
}

static bool take(void *context, const struct arrival *arrival, struct process *process)
{
    (void)process;
    struct relay *relay = context;
    bool passed = true;
    if (!is_stale(relay, arrival))
        passed = relay->outlet ? outlet_send(relay->outlet, arrival)
                               : print_line(arrival->json, arrival->json_length);
    return passed;
}

static void greet(const struct sources *sources)
{
    for (size_t i = 0; i < sources_count(sources); i++) {
        struct source_status status = sources_status(sources, i);
        if (status.live && status.link != LINK_FAILED)
            command_error(RELAY_GREETING "%s", status.label);
    }
}

static bool tick(void *context, const struct sources *sources)
{
    struct relay *relay = context;
    if (!relay->greeted)
        greet(sources);
    relay->greeted = true;
    if (relay->outlet) {
        outlet_tend(relay->outlet);
        return true;
    }
    /* With no program running, no write would ever tell that ssh has hung up. */
    return sources_finished(sources) || poll(&(struct pollfd){.fd = STDOUT_FILENO}, 1, 0) < 1;
}

static void say(const struct outlet *outlet, const char *news)
{
    command_error("%s: %s", text_string(&outlet->carrier.address), news);
}

static enum status relay_to(const struct invocation *invocation, struct outlet *outlet)
{
    struct relay relay = {.outlet = outlet};
    return batch_run(&invocation->sources,
                     &(struct batch){.take = take, .tick = tick, .context = &relay});
}

static enum status run(const struct invocation *invocation)
{
    const char *serve = invocation->values[OPTION_SERVE], *to = invocation->values[OPTION_TO];
    if (serve && to)
        return command_error("give --serve or --to, not both: a second relay can do the other");
    if (!serve && !to)
        return relay_to(invocation, NULL);

    struct outlet outlet = {.say = say, .interrupted = batch_interrupted};
    struct text error = {0};
    enum status status;
    if (carrier_open(&outlet.carrier, serve ? WIRE_SERVE : WIRE_FORWARD, serve ? serve : to,
                     &error)) {
        outlet_start(&outlet);
        command_error("%s %s", serve ? "serving on" : "sending to",
                      text_string(&outlet.carrier.address));
        status = relay_to(invocation, &outlet);
    } else {
        status = command_error("%s: %s", serve ? serve : to, text_string(&error));
    }
    if (!outlet_close(&outlet))
        status = STATUS_ERROR;
    text_free(&error);
    return status;
}

const struct command relay_command = {
    .name = "relay",
    .operands = "[SOURCE...]",
    .purpose = "pass summaries on, as JSON lines or over TCP",
    .takes_sources = true,
    .options = options,
    .run = run,
};
