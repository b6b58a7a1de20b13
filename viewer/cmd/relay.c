/* profview relay: passes summaries on, to standard output, to viewers or to a collector. */
#include "viewer/cmd/batch.h"

#include "viewer/base/or_die.h"
#include "viewer/base/sample_request.h"
#include "viewer/source/late_mark.h"
#include "viewer/source/relay_sender.h"

#include <errno.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    OPTION_SERVE,
    OPTION_TO,
};

enum {
    MAX_WAIT_SECONDS = 10
};

static const struct command_option options[] = {
    [OPTION_SERVE] = {"serve", "ADDRESS", "serve viewers on [HOST:]PORT; no host means loopback"},
    [OPTION_TO] = {"to", "ADDRESS", "send to the profview --listen at HOST:PORT"},
    {0},
};

struct relay {
    struct relay_sender *sender; /* NULL for standard output */
    struct text line;
    struct sample_request_reader requests;
    bool greeted, has_skipped, takes_requests;
};

/* Not through stdio, so that no line waits in a buffer. A reader that has left needs no message. */
static bool print_line(const char *line, size_t length)
{
    for (size_t done = 0; done < length;) {
        ssize_t written = write(STDOUT_FILENO, line + done, length - done);
        if (written < 0 && errno != EPIPE && errno != EINTR)
            command_error("cannot write to standard output: %s", strerror(errno));
        if (written < 0)
            return false;
        done += (size_t)written;
        if (done < length && batch_interrupted())
            return false;
    }
    return true;
}

/* Skipping keeps the delay from growing for ever. The next summary holds all the totals. */
static bool should_skip(struct relay *relay, const struct arrival *arrival)
{
    bool skips = !arrival->recorded && !arrival->summary->last &&
                 monotonic_elapsed(1000 * MAX_WAIT_SECONDS, arrival->received_ns);
    if (skips && !relay->has_skipped)
        command_error("the reader does not keep up: summaries that have waited %d s are skipped",
                      MAX_WAIT_SECONDS);
    relay->has_skipped |= skips;
    return skips;
}

static bool take(void *context, const struct arrival *arrival, struct process *process)
{
    struct relay *relay = context;
    struct text *line = &relay->line;
    if (should_skip(relay, arrival))
        return true;
    text_truncate(line, 0);
    text_add_bytes(line, arrival->json, arrival->json_length);
    if (process && !process->recorded && !arrival->summary->last)
        late_mark_add(line, process->late_ns + monotonic_ns() - arrival->received_ns);
    text_add(line, "\n");
    or_die(!line->failed);
    return relay->sender ? relay_sender_send(relay->sender, arrival, text_string(line))
                         : print_line(text_string(line), text_length(line));
}

static void greet(const struct sources *sources)
{
    for (size_t i = 0; i < sources_count(sources); i++) {
        struct source_status status = sources_status(sources, i);
        if (status.live && status.link != LINK_FAILED)
            command_error(RELAY_GREETING "%s", status.label);
    }
}

static bool is_stream(int descriptor)
{
    struct stat info;
    return fstat(descriptor, &info) == 0 && (S_ISFIFO(info.st_mode) || S_ISSOCK(info.st_mode));
}

/* Only as ssh runs it is the standard input a viewer's, and not a terminal or a recording. */
static bool serves_viewer(const struct relay *relay, const struct sources *sources)
{
    for (size_t i = 0; i < sources_count(sources); i++)
        if (!sources_status(sources, i).live)
            return false;
    return !relay->sender && is_stream(STDIN_FILENO) && is_stream(STDOUT_FILENO);
}

static bool tick(void *context, const struct sources *sources)
{
    struct relay *relay = context;
    if (!relay->greeted) {
        greet(sources);
        relay->takes_requests = serves_viewer(relay, sources);
    }
    relay->greeted = true;
    const char *runs =
        relay->takes_requests ? sample_request_read(&relay->requests, STDIN_FILENO) : NULL;
    if (runs)
        sources_sample(sources, runs);
    if (relay->sender) {
        relay_sender_maintain(relay->sender);
        return true;
    }
    /* With no program running, no write would ever tell that ssh has hung up. */
    return sources_finished(sources) || poll(&(struct pollfd){.fd = STDOUT_FILENO}, 1, 0) < 1;
}

static void warn(const char *address, const char *message)
{
    command_error("%s: %s", address, message);
}

static enum status relay_to(const struct invocation *invocation, struct relay_sender *sender)
{
    struct relay relay = {.sender = sender};
    struct batch batch = {.take = take, .tick = tick, .context = &relay};
    enum status status = batch_run(&invocation->sources, &batch);
    text_free(&relay.line);
    sample_request_reader_free(&relay.requests);
    return status;
}

static enum status run(const struct invocation *invocation)
{
    const char *serve = invocation->values[OPTION_SERVE], *to = invocation->values[OPTION_TO];
    if (serve && to)
        return command_error("give --serve or --to, not both: a second relay can do the other");
    if (!serve && !to)
        return relay_to(invocation, NULL);

    struct relay_sender sender = {.warn = warn, .interrupted = batch_interrupted};
    enum status status = STATUS_ERROR;
    if (relay_sender_open(&sender, serve ? WIRE_SERVE : WIRE_FORWARD, serve ? serve : to)) {
        command_error("%s %s", serve ? "serving on" : "sending to",
                      text_string(&sender.helper.address));
        status = relay_to(invocation, &sender);
    }
    return relay_sender_close(&sender) ? status : STATUS_ERROR;
}

const struct command relay_command = {
    .name = "relay",
    .operands = "[SOURCE...]",
    .purpose = "pass summaries on, as JSON lines or over TCP",
    .takes_sources = true,
    .options = options,
    .run = run,
};
