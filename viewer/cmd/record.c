/* profview record: stores what the sources send, and says when a scope's cost shifts. */
#include "viewer/cmd/batch.h"
#include "viewer/cmd/query.h"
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
    uint64_t flushed_ns;
    bool json, timed, started;
    bool endless; /* it records live programs until Ctrl-C */
};

static void announce(void *context, const struct scope_shift *shift)
{
    const struct recording *recording = context;
    (recording->json ? shift_print_json : shift_print)(shift, stdout);
}

static bool take(void *context, const struct arrival *arrival, struct process *process)
{
    (void)process;
    struct recording *recording = context;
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
    setvbuf(stdout, NULL, _IOFBF, 0); /* shifts wait for a tick, when no progress bar shows */
    signal(SIGXFSZ, SIG_IGN);         /* a file size limit is then an error that we can name */

    struct store *store = recorder->store = store_open(invocation->values[OPTION_DB], STORE_WRITE);
    recorder->monitor = (struct shift_monitor){store, .listener = {announce, &recording}};
    enum status status = STATUS_ERROR;
    if (!store_error(store)) {
        store_on_locked(store, keep_waiting, &recording);
        status = batch_run(&invocation->sources, &batch);
    }
    uint64_t run_count = recorder->fleet.run_count;
    recorder_finish(recorder, monotonic_ns());
    fflush(stdout);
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
    .purpose = "keep runs in a database, and say when a scope's cost shifts",
    .takes_sources = true,
    .options =
        (const struct command_option[OPTION_COUNT + 1]){
            [OPTION_DB] = DB_OPTION,
            [OPTION_FOR] = {"for", "SECONDS", "stop after this long (default: at Ctrl-C)"},
            [OPTION_FORMAT] = {"format", "text|json", "how to print shifts (default: text)"},
        },
    .run = record_run,
};
