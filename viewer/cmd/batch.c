/* The main loop of the commands that have no screen. */
#include "viewer/cmd/batch.h"

#include "viewer/model/lateness.h"

#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

enum {
    PROBLEMS_PER_MINUTE = 10,
    MINUTE_MS = 60000,
    PROGRESS_MIN_BYTES = 16 << 20,
    PROGRESS_CELLS = 30,
};

struct batch_state {
    const struct batch *batch;
    struct sources *sources;
    struct fleet *fleet;
    pthread_mutex_t *lock;
    uint64_t deadline_ns;
    uint64_t minute_start_ns, problems; /* in that minute */
    uint64_t lateness_told_ns;
    bool shows_progress;
};

static const int caught_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};

/* Written by the signal handler, on any thread; it orders nothing else. */
static atomic_bool interrupted;

/* SIGPIPE is caught only so that the write fails, and our socket is removed on the way out. */
static void note_signal(int number)
{
    if (number != SIGPIPE)
        interrupted = true;
}

bool batch_interrupted(void)
{
    return interrupted;
}

static void signals_catch(struct sigaction *former)
{
    interrupted = false;
    for (size_t i = 0; i < COUNT_OF(caught_signals); i++) {
        sigaction(caught_signals[i], NULL, &former[i]);
        bool under_nohup = caught_signals[i] == SIGHUP && former[i].sa_handler == SIG_IGN;
        if (!under_nohup)
            sigaction(caught_signals[i], &(struct sigaction){.sa_handler = note_signal}, NULL);
    }
}

static void signals_restore(const struct sigaction *former)
{
    for (size_t i = 0; i < COUNT_OF(caught_signals); i++)
        sigaction(caught_signals[i], &former[i], NULL);
}

static void progress_erase(struct batch_state *state)
{
    if (state->shows_progress)
        fputs("\r\033[K", stderr);
    state->shows_progress = false;
}

static void progress_draw(struct batch_state *state)
{
    uint64_t done = 0, size = 0;
    for (size_t i = 0; i < sources_count(state->sources); i++) {
        struct source_status status = sources_status(state->sources, i);
        if (status.size && status.link != LINK_FAILED) {
            done += status.bytes_read;
            size += status.size;
        }
    }
    if (size < PROGRESS_MIN_BYTES || done >= size || !isatty(STDERR_FILENO))
        return;
    char bar[PROGRESS_CELLS + 1] = {0};
    memset(bar, '#', done * PROGRESS_CELLS / size);
    fprintf(stderr, "\r[%-*s] %2" PRIu64 "%% of %" PRIu64 " MB", PROGRESS_CELLS, bar,
            done * 100 / size, size / 1000000);
    state->shows_progress = true;
}

static void report_skipped_problems(struct batch_state *state)
{
    if (state->problems > PROBLEMS_PER_MINUTE)
        command_error("and %" PRIu64 " more problems", state->problems - PROBLEMS_PER_MINUTE);
    state->problems = 0;
}

static void tell_lateness(struct batch_state *state, const struct process *process)
{
    if (process->late_ns < LATENESS_NOTABLE_NS || process->summary->last ||
        (state->lateness_told_ns && !monotonic_elapsed(MINUTE_MS, state->lateness_told_ns)))
        return;
    state->lateness_told_ns = monotonic_ns();
    progress_erase(state);
    command_error("%s: summaries from %s arrive %.0f s late",
                  sources_status(state->sources, process->source).label, process->summary->host,
                  (double)process->late_ns / 1e9);
}

static bool take_summary(struct batch_state *state, const struct arrival *arrival)
{
    const struct batch *batch = state->batch;
    /* The parts of a recording may come in any order. */
    bool is_wanted = arrival->recorded || !fleet_is_stale(state->fleet, arrival->summary);
    summary_hold(arrival->summary);
    pthread_mutex_lock(state->lock);
    struct process *process = part_add(batch->part, state->fleet, arrival);
    pthread_mutex_unlock(state->lock);
    if (process)
        tell_lateness(state, process);
    bool ok = !is_wanted || !batch->take || batch->take(batch->context, arrival, process);
    summary_free(arrival->summary);
    return ok;
}

static bool take_event(struct batch_state *state, const struct source_event *event)
{
    if (!event->problem)
        return take_summary(state, &event->arrival);
    if (event->fatal || ++state->problems <= PROBLEMS_PER_MINUTE) {
        progress_erase(state);
        command_error("%s", event->problem);
    }
    return true;
}

/* Handles events for one tick's time, or until there can be no more. */
static bool take_events(struct batch_state *state)
{
    uint64_t end_ns = monotonic_ns() + MS_IN_NS(BATCH_TICK_MS);
    for (uint64_t now_ns; (now_ns = monotonic_ns()) < end_ns && !interrupted;) {
        struct source_event event;
        if (sources_next(state->sources, &event)) {
            if (!take_event(state, &event))
                return false;
        } else if (sources_finished(state->sources)) {
            break;
        } else {
            struct pollfd ready = {.fd = sources_descriptor(state->sources), .events = POLLIN};
            poll(&ready, 1, (int)((end_ns - now_ns) / MS_IN_NS(1)) + 1);
        }
    }
    return true;
}

/* Handles what had arrived by now: it may hold last summaries. */
static bool take_backlog(struct batch_state *state)
{
    sources_stop(state->sources);
    for (struct source_event event; sources_next(state->sources, &event);)
        if (!take_event(state, &event))
            return false;
    return true;
}

static bool tick(struct batch_state *state)
{
    const struct batch *batch = state->batch;
    progress_erase(state);
    if (monotonic_due(MINUTE_MS, &state->minute_start_ns))
        report_skipped_problems(state);
    pthread_mutex_lock(state->lock);
    sources_mark_vanished(state->sources, state->fleet);
    if (!batch->fleet)
        fleet_forget_ended(state->fleet, LATENESS_NOTABLE_NS, monotonic_ns());
    pthread_mutex_unlock(state->lock);
    return !batch->tick || batch->tick(batch->context, state->sources);
}

static bool is_time_up(const struct batch_state *state)
{
    if (!state->batch->seconds || monotonic_ns() < state->deadline_ns)
        return false;
    for (size_t i = 0; i < sources_count(state->sources); i++) {
        struct source_status status = sources_status(state->sources, i);
        if (!status.live && status.link == LINK_UP && (status.size || !state->batch->seconds_given))
            return false;
    }
    return true;
}

static enum status exit_status(const struct batch_state *state)
{
    enum status verdict = STATUS_OK;
    for (size_t i = 0; i < sources_count(state->sources); i++) {
        struct source_status status = sources_status(state->sources, i);
        bool never_reached = status.link == LINK_LOST && !status.bytes_read && !interrupted;
        if (status.link == LINK_FAILED || never_reached)
            verdict = STATUS_ERROR;
        else if (status.link == LINK_UP && status.size)
            verdict = command_error("%s: interrupted before its end", status.label);
    }
    return verdict;
}

enum status batch_run(const struct source_options *options, const struct batch *batch)
{
    struct sigaction former[COUNT_OF(caught_signals)];
    signals_catch(former);
    struct fleet own_fleet = {0};
    pthread_mutex_t own_lock = PTHREAD_MUTEX_INITIALIZER;
    struct batch_state state = {
        .batch = batch,
        .sources = sources_open(options),
        .fleet = batch->fleet ? batch->fleet : &own_fleet,
        .lock = batch->lock ? batch->lock : &own_lock,
    };
    state.minute_start_ns = monotonic_ns();
    state.deadline_ns = state.minute_start_ns + (uint64_t)(batch->seconds * 1e9);

    bool ok = take_events(&state);
    while (ok && !interrupted && !sources_finished(state.sources) && !is_time_up(&state)) {
        ok = tick(&state);
        progress_draw(&state);
        ok = ok && take_events(&state);
    }
    ok = ok && take_backlog(&state) && tick(&state);
    progress_erase(&state);
    report_skipped_problems(&state);

    enum status status = ok ? exit_status(&state) : STATUS_ERROR;
    sources_close(state.sources);
    fleet_free(&own_fleet);
    signals_restore(former);
    return status;
}
