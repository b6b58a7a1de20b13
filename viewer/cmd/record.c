/* profview record: stores what the sources send, and tells of alerts and shifts. */
#include "viewer/cmd/batch.h"
#include "viewer/cmd/options.h"
#include "viewer/export/alert_line.h"
#include "viewer/export/shifts.h"
#include "viewer/store/recorder.h"

#include <inttypes.h>
#include <signal.h>

enum {
    OPTION_DB,
    OPTION_FOR,
    OPTION_FORMAT,
    OPTION_COUNT,
};

enum {
    LOCK_NOTICE_MS = 2000,
    FLUSH_EVERY_MS = 900, /* this bounds what a kill or a full disk can lose */
};

struct recording {
    struct recorder recorder;
    struct alerts alerts;
    uint64_t flushed_ns;
    bool json, timed, started;
    bool endless; /* it records live programs until Ctrl-C */
};

static void tell_shift(void *context, const struct scope_shift *shift)
{
    const struct recording *recording = context;
    (recording->json ? shift_print_json : shift_print)(shift, stdout);
}

static void tell_alert(void *context, const struct alert *alert)
{
    const struct recording *recording = context;
    (recording->json ? alert_print_json : alert_print)(alert, stdout);
}

static bool take(void *context, const struct arrival *arrival, struct process *process)
{
    struct recording *recording = context;
    alerts_take_summary(&recording->alerts, process);
    recorder_add(&recording->recorder, arrival);
    return !store_error(recording->recorder.store);
}

/* An import can be run again, but a live recorder that gave up would miss all that follows. */
static bool keep_waiting(void *context, int64_t waited_ms)
{
    const struct recording *recording = context;
    if (waited_ms == LOCK_NOTICE_MS)
        command_error("%s: another program keeps it locked; waiting",
                      store_path(recording->recorder.store));
    return waited_ms < STORE_LOCK_WAIT_MS || (recording->endless && !batch_interrupted());
}

static void note_sources(struct recording *recording, const struct sources *sources)
{
    const struct store *store = recording->recorder.store;
    bool live = false;
    for (size_t i = 0; i < sources_count(sources); i++) {
        struct source_status source = sources_status(sources, i);
        if (source.live && source.link != LINK_FAILED)
            command_error("recording %s in %s; Ctrl-C ends it", source.label, store_path(store));
        live |= source.live;
    }
    recording->endless = live && !recording->timed;
    recording->started = true;
}

static bool tick(void *context, const struct sources *sources)
{
    struct recording *recording = context;
    if (!recording->started)
        note_sources(recording, sources);

    alerts_check_fleet(&recording->alerts, &recording->recorder.fleet, false, monotonic_ns());
    fflush(stdout); /* before a write that may have to wait */
    if (monotonic_due(FLUSH_EVERY_MS, &recording->flushed_ns))
        recorder_flush(&recording->recorder, recording->flushed_ns);
    fflush(stdout);
    return !store_error(recording->recorder.store);
}

static enum status record_run(const struct invocation *invocation)
{
    struct recording recording = {.json = option_is_json(invocation, OPTION_FORMAT)};
    struct recorder *recorder = &recording.recorder;
    struct batch batch = {.seconds_given = invocation->values[OPTION_FOR] != NULL,
                          .take = take,
                          .tick = tick,
                          .context = &recording,
                          .fleet = &recorder->fleet};
    if (!command_number(invocation, OPTION_FOR, 0.1, 1e9, &batch.seconds))
        return STATUS_ERROR;
    recording.timed = batch.seconds_given;
    setvbuf(stdout, NULL, _IOFBF, 0); /* lines wait for a tick, when no progress bar shows */
    signal(SIGXFSZ, SIG_IGN);         /* a file size limit is then an error that we can name */

    struct store *store = recorder->store = store_open(invocation->values[OPTION_DB], STORE_WRITE);
    recorder->monitor = (struct shift_monitor){store, .listener = {tell_shift, &recording}};
    recording.alerts = (struct alerts){.tell = tell_alert, .context = &recording};
    recorder->fleet.release = alerts_release;
    enum status status = STATUS_ERROR;
    if (!store_error(store)) {
        store_on_locked(store, keep_waiting, &recording);
        status = batch_run(&invocation->sources, &batch);
    }
    uint64_t run_count = recorder->fleet.run_count;
    alerts_check_fleet(&recording.alerts, &recorder->fleet, true, monotonic_ns());
    recorder_finish(recorder, monotonic_ns());
    fflush(stdout);
    if (recording.alerts.budgets.left_out)
        command_error("left out %" PRIu64 " of the alerts, so as not to flood",
                      recording.alerts.budgets.left_out);
    alert_budgets_free(&recording.alerts.budgets);
    if (store_error(store))
        status = command_error("%s", store_error(store));
    else if (status == STATUS_OK || run_count)
        command_error("%s: took in %" PRIu64 " summar%s of %" PRIu64 " run%s", store_path(store),
                      recorder->summary_count, recorder->summary_count == 1 ? "y" : "ies",
                      run_count, text_plural((double)run_count));
    store_close(store);
    return status;
}

const struct command record_command = {
    .name = "record",
    .operands = "[SOURCE...]",
    .purpose = "keep runs in a database, and tell of stalls, crashes and shifts",
    .takes_sources = true,
    .options =
        (const struct command_option[OPTION_COUNT + 1]){
            [OPTION_DB] = DB_OPTION,
            [OPTION_FOR] = {"for", "SECONDS", "stop after this long (default: at Ctrl-C)"},
            [OPTION_FORMAT] = {"format", "text|json",
                               "how to print alerts and shifts (default: text)"},
        },
    .run = record_run,
};
