/* profview history: lists recorded runs, and shows, exports or opens one. */
#include "viewer/cmd/history.h"
#include "viewer/cmd/command.h"
#include "viewer/export/grid.h"
#include "viewer/export/report.h"
#include "viewer/model/scope_list.h"

#include <errno.h>
#include <math.h>
#include <sys/mman.h>

enum {
    OPTION_BY = QUERY_OPTION_COUNT,
    OPTION_OPEN,
    OPTION_EXPORT,
    OPTION_COUNT,
};

static const struct grid_column run_columns[] = {
    {"run", "RUN", GRID_FIGURE, .unit = UNIT_COUNT},
    {"name", "PROGRAM", .kind = GRID_TEXT},
    {"host", "HOST", .kind = GRID_TEXT},
    {"build", "BUILD", .kind = GRID_TEXT},
    {"pid", NULL, GRID_FIGURE, .unit = UNIT_COUNT},
    {"uid", NULL, .kind = GRID_TEXT},
    {"started", "STARTED", .kind = GRID_MINUTE},
    {"ended", NULL, .kind = GRID_TIME},
    {"uptime_ms", "up", GRID_DURATION, .unit = UNIT_MS, .spare = true},
    {"state", "STATE", .kind = GRID_TEXT},
    {"kind", NULL, .kind = GRID_TEXT}, /* from here on, of the headline loop */
    {"threads", NULL, GRID_FIGURE, .unit = UNIT_COUNT},
    {"per_second", NULL, GRID_FIGURE, .unit = UNIT_FPS},
    {NULL, "fps", GRID_FIGURE, .unit = UNIT_FPS, .spare = true},
    {NULL, "req/s", GRID_FIGURE, .unit = UNIT_FPS, .spare = true},
    {"frames", NULL, GRID_FIGURE, .unit = UNIT_COUNT},
    {"fps", NULL, GRID_FIGURE, .unit = UNIT_FPS},
    {"uncapped_fps", NULL, GRID_FIGURE, .unit = UNIT_FPS},
    {"work_ms", "work", GRID_FIGURE, .unit = UNIT_MS},
    {"p99_ms", NULL, GRID_FIGURE, .unit = UNIT_MS},
    {"worst_ms", NULL, GRID_FIGURE, .unit = UNIT_MS},
    {"frame_p99_ms", NULL, GRID_FIGURE, .unit = UNIT_MS},
    {"frame_max_ms", NULL, GRID_FIGURE, .unit = UNIT_MS},
    {NULL, "p99", GRID_FIGURE, .unit = UNIT_ROUGH_MS, .spare = true},
    {"slow_frames", "slow", GRID_FIGURE, .unit = UNIT_COUNT, .spare = true},
};

static void add_run(struct grid *grid, const struct past_run *run)
{
    const struct loop_figures *loop = &run->loop;
    const char *kind = run->serves ? "request" : "frame";
    double fps = run->threads > 1 ? loop->per_second : loop->fps;
    grid_add_row(grid, (struct grid_cell[]){
                           NUMBER_CELL(run->id),
                           TEXT_CELL(run->program),
                           TEXT_CELL(run->host),
                           TEXT_CELL(run->build),
                           NUMBER_CELL(run->pid),
                           TEXT_CELL(run->uid),
                           NUMBER_CELL(run->started_ms),
                           NUMBER_CELL(run->ended_ms),
                           NUMBER_CELL(run->uptime_ms),
                           TEXT_CELL(run->state),
                           TEXT_CELL(loop->frames > 0 ? kind : NULL),
                           NUMBER_CELL(run->threads),
                           NUMBER_CELL(loop->per_second),
                           NUMBER_CELL(run->serves ? NAN : fps),
                           NUMBER_CELL(run->serves ? loop->per_second : NAN),
                           NUMBER_CELL(loop->frames),
                           NUMBER_CELL(loop->fps),
                           NUMBER_CELL(loop->uncapped_fps),
                           NUMBER_CELL(loop->work_ms),
                           NUMBER_CELL(loop->p99_ms),
                           NUMBER_CELL(loop->worst_ms),
                           NUMBER_CELL(loop->frame_p99_ms),
                           NUMBER_CELL(loop->frame_max_ms),
                           NUMBER_CELL(run->serves ? loop->frame_p99_ms : NAN),
                           NUMBER_CELL(run->slow_frames),
                       });
}

static enum status list_runs(const struct query *query)
{
    struct grid runs = GRID_OF(run_columns), children = GRID_OF(run_columns);
    ARRAY_FOR_EACH (run, &query->runs)
        add_run((*run)->is_child ? &children : &runs, *run);
    size_t child_count = grid_row_count(&children);
    if (query->json) {
        cJSON *root = json_new();
        grid_add_json(&runs, root, "runs");
        grid_add_json(&children, root, "children");
        json_print(root, stdout);
    } else if (query->runs.count) {
        grid_print(query_wants_children(query) ? &children : &runs, stdout);
        if (child_count && !query_wants_children(query))
            printf("and %zu child%s, which --name '*" CHILD_SUFFIX "' lists\n", child_count,
                   child_count > 1 ? "ren" : "");
    } else {
        query_no_match(query);
    }
    grid_free(&runs);
    grid_free(&children);
    return STATUS_OK;
}

static enum status show_run(const struct query *query, const struct past_run *run)
{
    struct summary *summary = past_run_summary(query->store, run->id);
    if (!summary)
        return STATUS_ERROR;
    struct report_request request = REPORT_DEFAULT;
    request.format = query->json ? &report_json : &report_text;
    struct reported_run reported = {summary, run->state,
                                    .unheard = !summary->last && past_run_has_ended(run)};
    report_print_runs(&reported, 1, request, stdout);
    summary_free(summary);
    return STATUS_OK;
}

static void write_line(void *stream, const char *json)
{
    fprintf(stream, "%s\n", json);
}

static enum status export_runs(const struct query *query, void *stream)
{
    if (!query->runs.count)
        return query_no_match(query);
    ARRAY_FOR_EACH (run, &query->runs)
        past_run_replay(query->store, (*run)->id, write_line, stream);
    return STATUS_OK;
}

static enum status answer(const struct query *query, void *unused)
{
    (void)unused;
    const struct invocation *invocation = query->invocation;
    if (invocation->operands.count)
        return history_path(query, invocation->operands.items[0], invocation->values[OPTION_BY]);
    if (query->filter.run)
        return show_run(query, query->runs.items[0]);
    return list_runs(query);
}

/* The database is closed first: a reader that stays makes a recorder's log grow. */
static enum status open_in_viewer(const struct invocation *invocation)
{
    int file = memfd_create("recording", MFD_CLOEXEC);
    FILE *recording = file < 0 ? NULL : fdopen(file, "w");
    if (!recording)
        return command_error("cannot make a recording to open: %s", strerror(errno));
    enum status status = query_run(invocation, export_runs, recording);
    if (status == STATUS_OK && fflush(recording) != 0)
        status = command_error("cannot make a recording to open: %s", strerror(errno));
    if (status == STATUS_OK) {
        char path[32];
        snprintf(path, sizeof path, "/proc/self/fd/%d", file);
        const char *source = path;
        status = view_sources(&(struct source_options){.sources = {&source, 1, 1}}, false);
    }
    fclose(recording);
    return status;
}

static enum status history_run(const struct invocation *invocation)
{
    const char *const *values = invocation->values;
    if (invocation->operands.count > 1)
        return command_error("history takes one path; quote a path that holds spaces");
    if (invocation->operands.count + !!values[OPTION_OPEN] + !!values[OPTION_EXPORT] > 1)
        return command_error("give only one of a path, --open and --export; --run picks a run");
    if (values[OPTION_BY] && !invocation->operands.count)
        return command_error("--by needs a path, such as '" FRAME_PATH "' for whole frames");
    if (values[OPTION_OPEN])
        return open_in_viewer(invocation);
    return query_run(invocation, values[OPTION_EXPORT] ? export_runs : answer, stdout);
}

const struct command history_command = {
    .name = "history",
    .operands = "[PATH]",
    .purpose = "list recorded runs, or plot one scope's trend and distribution",
    .options =
        (const struct command_option[OPTION_COUNT + 1]){
            QUERY_OPTIONS,
            [OPTION_BY] = {"by", "host|build|run", "what to compare PATH across"},
            [OPTION_OPEN] = {"open", NULL, "open the runs in the live viewer"},
            [OPTION_EXPORT] = {"export", NULL, "print the runs as a recording"},
        },
    .run = history_run,
};
