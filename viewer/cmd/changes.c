/* profview changes: for each program, the scopes that weigh most and those whose cost shifted. */
#include "viewer/base/or_die.h"
#include "viewer/cmd/query.h"
#include "viewer/export/console.h"
#include "viewer/export/shifts.h"
#include "viewer/model/names.h"
#include "viewer/store/stored_shifts.h"

#include <inttypes.h>
#include <math.h>

enum {
    HEAVIEST = 10
};

static void add_weight(struct grid *grid, const struct figures *figures, const struct row *row)
{
    const struct row_figures *in = &row->in[SPAN_RUN];
    bool has_rate = !loop_is_requests(figures->summary, row->loop);
    bool may_be_less = has_rate && in->half_cut_fps_best > 1.01 * in->half_cut_fps;
    bool may_be_more = has_rate && in->half_cut_fps_high > 1.01 * in->half_cut_fps_best;
    struct text path = {0};
    grid_add_row(
        grid,
        (struct grid_cell[]){
            TEXT_CELL(row_path_string(figures, row, &path)), NUMBER_CELL(in->frame_ms),
            NUMBER_CELL(in->frame_self_ms), NUMBER_CELL(in->total_ms), NUMBER_CELL(in->avg_ms),
            NUMBER_CELL(in->speedup), NUMBER_CELL(in->speedup_best), NUMBER_CELL(in->half_cut_fps),
            NUMBER_CELL(in->half_cut_fps_best), NUMBER_CELL(in->half_cut_fps_high),
            NUMBER_CELL(has_rate ? in->half_cut_fps_best : NAN),
            NUMBER_CELL(may_be_less ? in->half_cut_fps : NAN),
            NUMBER_CELL(may_be_more ? in->half_cut_fps_high : NAN),
            TEXT_CELL(row->in_headline ? NULL : figures->summary->threads.items[row->loop].name)});
    text_free(&path);
}

/* Only the rows of loops of the headline's kind, frames or requests, so that one title fits. */
static void add_heaviest(struct grid *grid, const struct summary *summary, bool serves)
{
    struct figures figures = {0};
    row_order order = {0};
    or_die(figures_compute(&figures, summary,
                           (struct figures_request){TREE_FLAT, NO_INDEX, HALF_CUT, false}) &&
           column_sort_rows(&figures, COLUMN_SPEEDUP, &order));
    for (size_t i = 0; i < order.count && grid_row_count(grid) < HEAVIEST; i++) {
        const struct row *row = &figures.rows.items[order.items[i]];
        if (!isnan(row->in[SPAN_RUN].speedup) && loop_is_requests(summary, row->loop) == serves)
            add_weight(grid, &figures, row);
    }
    array_free(&order);
    figures_free(&figures);
}

/* A run that ended before its first frame says little. */
static const struct past_run *latest_with_frames(const run_group *runs)
{
    for (size_t i = runs->count; i-- > 0;)
        if (runs->items[i]->loop.frames > 0)
            return runs->items[i];
    return runs->items[runs->count - 1];
}

static void print_weights_heading(const struct past_run *run)
{
    struct text rate = {0};
    if (run->loop.frames > 0) {
        text_add(&rate, " (");
        unit_write(UNIT_FPS, run->serves ? run->loop.per_second : run->loop.uncapped_fps, &rate);
        text_add(&rate, run->serves ? " req/s)" : " fps uncapped)");
    }
    console_line(stdout, "%s: what weighs most in run %" PRId64 " on %s%s", run->program, run->id,
                 run->host, text_string(&rate));
    text_free(&rate);
}

/* This and the next add to `json`, or print if that is NULL. */
static void report_weights(const struct past_run *run, const struct summary *summary, cJSON *json)
{
    bool serves = loop_is_requests(summary, headline_loop(summary));
    const struct grid_column weight_columns[] = {
        {"path", "SCOPE", .kind = GRID_TEXT},
        {"frame_ms", serves ? "per request" : "per frame", GRID_FIGURE, .unit = UNIT_MS},
        {"frame_self_ms", "self", GRID_FIGURE, .unit = UNIT_MS, .spare = true},
        {"total_ms", NULL, GRID_FIGURE, .unit = UNIT_MS},
        {"avg_ms", "per call", GRID_FIGURE, .unit = UNIT_MS},
        {"speedup", NULL, GRID_FIGURE, .unit = UNIT_FACTOR},
        {"speedup_best", "speed-up", GRID_FIGURE, .unit = UNIT_FACTOR},
        {"half_cut_fps", NULL, GRID_FIGURE, .unit = UNIT_FPS},
        {"half_cut_fps_best", NULL, GRID_FIGURE, .unit = UNIT_FPS},
        {"half_cut_fps_high", NULL, GRID_FIGURE, .unit = UNIT_FPS},
        {NULL, "half-cut", GRID_FIGURE, .unit = UNIT_FPS},
        {NULL, "at least", GRID_FIGURE, .unit = UNIT_FPS},
        {NULL, "at most", GRID_FIGURE, .unit = UNIT_FPS},
        {"other_loop", "IN LOOP", .kind = GRID_TEXT},
    };
    struct grid weights = GRID_OF(weight_columns);
    add_heaviest(&weights, summary, serves);
    if (json) {
        grid_add_json(&weights, json, "heaviest");
    } else {
        print_weights_heading(run);
        if (grid_row_count(&weights))
            grid_print(&weights, stdout);
    }
    grid_free(&weights);
}

static void report_shifts(const char *program, const struct grid *shifts, bool enough, cJSON *json)
{
    if (json) {
        grid_add_json(shifts, json, "shifts");
        return;
    }
    putchar('\n');
    if (!enough) {
        console_line(stdout, "%s: too little is recorded to find shifts; they take %d samples",
                     program, 2 * SHIFT_LEAST);
    } else if (!grid_row_count(shifts)) {
        console_line(stdout, "%s: nothing shifted", program);
    } else {
        console_line(stdout, "%s: what shifted", program);
        grid_print(shifts, stdout);
    }
}

/* Adds to `programs`, or prints if that is NULL. */
static void report_program(const struct query *query, const run_group *runs, cJSON *programs)
{
    const struct past_run *latest = latest_with_frames(runs);
    struct summary *summary = past_run_summary(query->store, latest->id);
    if (!summary)
        return;
    struct grid shifts = shifts_grid();
    struct shift_listener listener = {shifts_add, &shifts};
    bool enough =
        stored_shifts_find(query->store, runs, &query->filter, listener) >= 2 * SHIFT_LEAST;
    shifts_sort(&shifts);
    cJSON *json = programs ? json_add_object(programs, NULL) : NULL;
    if (json) {
        json_add_string(json, "name", latest->program);
        json_add_number(json, "run", (double)latest->id);
        json_add_number(json, "uncapped_fps", latest->loop.uncapped_fps);
    }
    if (!store_error(query->store)) {
        report_weights(latest, summary, json);
        report_shifts(latest->program, &shifts, enough, json);
    }
    grid_free(&shifts);
    summary_free(summary);
}

static enum status answer(const struct query *query, void *unused)
{
    (void)unused;
    cJSON *root = query->json ? json_new() : NULL;
    cJSON *programs = root ? json_add_array(root, "programs") : NULL;
    run_group wanted = {0};
    bool wants_children = query_wants_children(query);
    ARRAY_FOR_EACH (run, &query->runs)
        if ((*run)->is_child == wants_children)
            *or_die(array_push(&wanted)) = *run;
    run_groups groups = runs_group(&wanted, run_program);
    array_free(&wanted);
    ARRAY_FOR_EACH (runs, &groups) {
        if (!root && runs > groups.items)
            putchar('\n');
        report_program(query, runs, programs);
    }
    if (root)
        json_print(root, stdout);
    else if (!groups.count)
        query_no_match(query);
    run_groups_free(&groups);
    return STATUS_OK;
}

static enum status changes_run(const struct invocation *invocation)
{
    if (invocation->operands.count)
        return command_error("changes reads the database, not '%s'; `profview record` imports a "
                             "recording, and --db names a database",
                             invocation->operands.items[0]);
    return query_run(invocation, answer, NULL);
}

const struct command changes_command = {
    .name = "changes",
    .operands = "",
    .purpose = "show what weighs most in recorded runs, and what suddenly changed",
    .options = (const struct command_option[QUERY_OPTION_COUNT + 1]){QUERY_OPTIONS},
    .run = changes_run,
};
