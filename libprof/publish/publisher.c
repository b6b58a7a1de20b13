/* The thread that sends a summary every 0.5 s. While nobody listens it makes none. */
#include "libprof/publish/publisher.h"

#include "libprof/base/atomic.h"
#include "libprof/base/clock.h"
#include "libprof/base/settings.h"
#include "libprof/base/warning.h"
#include "libprof/collect/collector.h"
#include "libprof/collect/fit.h"
#include "libprof/publish/host.h"
#include "libprof/publish/output.h"
#include "libprof/publish/own_thread.h"
#include "libprof/publish/sampling.h"
#include "libprof/publish/transport.h"
#include "protocol/containers/map.h"
#include "protocol/pid_space.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/random.h>
#include <unistd.h>

#define PERIOD_NS (SUMMARY_PERIOD_MS * NS_PER_MS)

enum {
    POLL_MS = 10,          /* while the transport waits for a peer */
    EXAMINE_AFTER_MS = 2,  /* a slow frame, so that the job that it waited for has ended too */
    SAMPLES_AFTER_MS = 20, /* and so that the sampler has had its round */
    LEAST_REST_MS = 20,    /* after examining; and so many times as long as that took: */
    REST_FACTOR = 200,
};

/* How long a reader may keep us waiting, at each step. */
static const unsigned patience_ms[] = {
    [STOP_NOT_YET] = 50,
    [STOP_AT_EXIT] = 100,
    [STOP_ON_REQUEST] = 700,
};

struct publisher {
    struct publisher_control *control;
    struct output output;
    uint64_t next_tick_ns;
    bool window_stale; /* nobody listened at the last tick, so the window has run on */

    uint64_t examine_ns; /* when to; 0 unless a slow frame waits */
    uint64_t rested_ns;
    struct stop_watch stop_watch;
    uint64_t checked_ns; /* when that was last asked */
    bool has_new_reader;

    char run_id[2 * 16 + 1];
    uint64_t pid_space, sequence;
    uint64_t cpu_ns; /* this thread's, up to the end of the last window */
    uint32_t most_contexts;
};

static void name_run(struct publisher *publisher)
{
    uint64_t id[2] = {0};
    (void)!getrandom(id, sizeof id, GRND_NONBLOCK);
    snprintf(publisher->run_id, sizeof publisher->run_id, "%016" PRIx64 "%016" PRIx64,
             id[0] ^ hash_number((uint64_t)getpid(), clock_monotonic_ns()), id[1]);
    publisher->pid_space = pid_space_read();
}

/* False when memory runs out. */
static bool make_line(struct publisher *publisher, bool last, struct text *line)
{
    struct summary *summary = collector_summarize(last                        ? USE_LAST
                                                  : publisher->has_new_reader ? USE_WHOLE
                                                                              : USE_STREAM);
    publisher->has_new_reader = false;
    if (!summary)
        return false;
    uint64_t cpu_before_ns = publisher->cpu_ns;
    publisher->cpu_ns = clock_thread_cpu_ns();
    summary->cost_ns[SPAN_RECENT] += publisher->cpu_ns - cpu_before_ns;
    summary->cost_ns[SPAN_RUN] += publisher->cpu_ns;
    summary->single_threaded &= host_is_single_threaded();
    summary->run = publisher->run_id;
    summary->pid_space = publisher->pid_space;
    summary->sequence = ++publisher->sequence;
    summary->paused &= !last;
    bool made = fit_encode(summary, &publisher->most_contexts, line);
    summary_free(summary);
    return made;
}

/* The file first: it must not wait for a viewer. */
static void publish(struct publisher *publisher, struct patience patience)
{
    struct text line = {0};
    if (make_line(publisher, patience.last, &line)) {
        output_append(&publisher->output, &line, patience.ms, patience.last);
        transport_send(&line, patience);
    } else if (patience.last) {
        warn_once(WARNING_LIBRARY, "there is no memory for the last summary, so it is missing");
    }
    text_free(&line);
}

static void check_for_suspension(struct publisher *publisher, uint64_t now_ns)
{
    if (host_was_stopped(&publisher->stop_watch, event_count(&publisher->control->wake_monitor)))
        collector_note_stop(publisher->checked_ns, now_ns);
    publisher->checked_ns = now_ns;
}

static void examine(struct publisher *publisher)
{
    uint64_t before_ns = clock_thread_cpu_ns();
    collector_examine();
    uint64_t rest_ns = REST_FACTOR * (clock_thread_cpu_ns() - before_ns);
    publisher->rested_ns = clock_monotonic_ns() + MAX(rest_ns, LEAST_REST_MS * NS_PER_MS);
    publisher->examine_ns = 0;
}

static void tick(struct publisher *publisher, enum stop_reason stop)
{
    struct patience patience = {patience_ms[stop], stop != STOP_NOT_YET, stop == STOP_AT_EXIT};
    bool watched = transport_refresh(patience);
    if (patience.last)
        sampling_finish(publisher->control->program_has_ended);
    else
        sampling_want(!clock_is_paused() &&
                      (settings.sample || transport_wants_samples(publisher->run_id)));
    ino_t file = publisher->output.identity.st_ino;
    bool listened_to = output_ready(&publisher->output) || watched;
    publisher->has_new_reader |=
        transport_has_newcomer() || publisher->output.identity.st_ino != file;
    uint64_t now_ns = clock_monotonic_ns();
    check_for_suspension(publisher, now_ns);
    if (now_ns >= publisher->rested_ns)
        collector_examine(); /* a thread's first frames do not announce themselves */
    publisher->next_tick_ns += PERIOD_NS;
    if (publisher->next_tick_ns < now_ns + PERIOD_NS / 2)
        publisher->next_tick_ns = now_ns + PERIOD_NS; /* the process was stopped, or starved */

    if (!listened_to) {
        collector_reap();
    } else if (publisher->window_stale && !patience.last) {
        /* The first recent figures that a newcomer sees are recent, and still come soon. */
        collector_skip_window();
        publisher->cpu_ns = clock_thread_cpu_ns();
        publisher->next_tick_ns = now_ns + PERIOD_NS / 2;
    } else {
        publish(publisher, patience);
    }
    publisher->window_stale = !listened_to;
}

/* Returns when slow frames may next be due. */
static uint64_t examine_if_due(struct publisher *publisher, uint64_t now_ns)
{
    if (publisher->examine_ns && now_ns >= publisher->examine_ns)
        examine(publisher);
    if (now_ns < publisher->rested_ns)
        return publisher->rested_ns;
    if (!publisher->examine_ns && !collector_listen())
        publisher->examine_ns =
            now_ns + (sampling_is_on() ? SAMPLES_AFTER_MS : EXAMINE_AFTER_MS) * NS_PER_MS;
    return publisher->examine_ns ? publisher->examine_ns : EVENT_FOREVER;
}

static enum stop_reason await_tick(struct publisher *publisher)
{
    struct publisher_control *control = publisher->control;
    for (;;) {
        if (warnings_waiting())
            event_signal(&control->wake_monitor);
        uint32_t count = event_count(&publisher_event);
        enum stop_reason stop = LOAD(control->stop);
        uint64_t now_ns = clock_monotonic_ns(), until_ns = publisher->next_tick_ns;
        check_for_suspension(publisher, now_ns);
        if (stop || now_ns >= until_ns)
            return stop;
        uint64_t next_examine_ns = examine_if_due(publisher, now_ns);
        until_ns = MIN(until_ns, next_examine_ns);
        if (transport_work())
            until_ns = MIN(until_ns, now_ns + POLL_MS * NS_PER_MS);
        event_wait(&publisher_event, count, until_ns);
    }
}

static void serve(struct publisher_control *control)
{
    struct publisher publisher = {
        .control = control,
        .next_tick_ns = clock_monotonic_ns() + PERIOD_NS,
        .most_contexts = NO_INDEX,
    };
    output_start(&publisher.output);
    name_run(&publisher);
    sampling_want(settings.sample);
    transport_start();
    for (enum stop_reason stop = STOP_NOT_YET; !stop;) {
        stop = await_tick(&publisher);
        if (!stop && host_has_no_threads_left()) {
            control->program_has_ended = true;
            stop = STOP_AT_EXIT;
        }
        tick(&publisher, stop);
    }
    output_close(&publisher.output);
    transport_stop(control->program_has_ended);
}

void publisher_run(struct publisher_control *control)
{
    if (own_thread_leave_descriptor_table())
        serve(control);
    else
        warn_once(WARNING_PUBLISHING,
                  "close_range and unshare are refused (%m), so our descriptors "
                  "would not be safe from the program's; nothing is published");
    STORE_RELEASE(control->finished, true);
    event_signal(&control->wake_monitor);
}
