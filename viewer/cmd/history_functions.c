/* Shows what one scope's self time went to, by its samples, build by build. */
#include "viewer/cmd/history.h"

#include "protocol/containers/keyed.h"
#include "viewer/base/or_die.h"
#include "viewer/store/functions.h"

#include <math.h>

/* JSON has them all. */
enum {
    SHOWN_BUILDS = 3,
    SHOWN_FUNCTIONS = 8,
};

/* The runs of one build that have samples in the scope. The others say nothing of its functions. */
struct sampled_build {
    const char *build;
    size_t run_count;
    struct cost self;
    struct scope_functions functions;
};

typedef ARRAY(struct sampled_build) sampled_builds;

static sampled_builds builds_make(const struct scope_history *history)
{
    sampled_builds builds = {0};
    struct map indexes = {0};
    const struct past_run *run = NULL;
    double self_part = NAN;
    ARRAY_FOR_EACH (sample, &history->samples) {
        struct sampled_build *build =
            or_die(keyed_item(&builds, &indexes, hash_text(0, sample->run->build)));
        if (sample->run != run) {
            run = sample->run;
            self_part =
                functions_add_run(history->store, run->id, history->scope->id, &build->functions);
            build->build = run->build;
            build->run_count += !isnan(self_part);
        }
        if (!isnan(self_part))
            cost_add(&build->self, (struct cost){self_part * sample->cost.ms, sample->cost.units,
                                                 sample->cost.loop});
    }
    map_free(&indexes);
    size_t kept = 0;
    ARRAY_FOR_EACH (build, &builds)
        if (build->run_count)
            builds.items[kept++] = *build;
    builds.count = kept;
    return builds;
}

static void write_heading(const struct sampled_build *build, struct text *out)
{
    if (*build->build)
        text_addf(out, "build %s: ", build->build);
    duration_write(build->functions.sampled_ms, out);
    text_addf(out, " sampled in %zu run%s", build->run_count,
              text_plural((double)build->run_count));
}

static void add_build(struct grid *grid, struct sampled_build *build, size_t most)
{
    struct scope_functions *functions = &build->functions;
    array_sort(&functions->list, function_total_compare);
    struct text heading = {0};
    write_heading(build, &heading);
    for (size_t i = 0; i < functions->list.count && i < most; i++) {
        const struct function_total *total = &functions->list.items[i];
        double part = total->total_ms / functions->sampled_ms;
        double self_part = total->self_ms / functions->sampled_ms;
        grid_add_row(grid, (struct grid_cell[]){
                               TEXT_CELL(total->name),
                               NUMBER_CELL(self_part * cost_mean_ms(build->self)),
                               NUMBER_CELL(100 * self_part),
                               NUMBER_CELL(part * cost_mean_ms(build->self)),
                               NUMBER_CELL(100 * part),
                               TEXT_CELL(build->build),
                               NUMBER_CELL(build->run_count),
                               NUMBER_CELL(functions->sampled_ms),
                               TEXT_CELL(text_string(&heading)),
                           });
    }
    text_free(&heading);
}

void history_functions(const struct scope_history *history, cJSON *json)
{
    static const struct grid_column function_columns[] = {
        {"name", "FUNCTION", .kind = GRID_TEXT},
        {"self_mean_ms", "self", GRID_FIGURE, .unit = UNIT_ROUGH_MS},
        {"self_percent", "share", GRID_FIGURE, .unit = UNIT_PERCENT},
        {"mean_ms", "total", GRID_FIGURE, .unit = UNIT_ROUGH_MS},
        {"percent", "share", GRID_FIGURE, .unit = UNIT_PERCENT},
        {"build", NULL, .kind = GRID_TEXT},
        {"runs", NULL, GRID_FIGURE, .unit = UNIT_COUNT},
        {"sampled_ms", NULL, GRID_FIGURE, .unit = UNIT_MS},
        {NULL, NULL, .kind = GRID_HEADING},
    };
    struct grid grid = GRID_OF(function_columns);
    sampled_builds builds = builds_make(history);
    for (size_t i = 0; i < builds.count; i++) {
        if (json || i + SHOWN_BUILDS >= builds.count)
            add_build(&grid, &builds.items[i], json ? SIZE_MAX : SHOWN_FUNCTIONS);
        scope_functions_free(&builds.items[i].functions);
    }
    if (json) {
        grid_add_json(&grid, json, "functions");
    } else if (builds.count) {
        printf("\nFunctions in its self time, estimated per %s\n",
               cost_unit_name(cost_unit(history->sum)));
        grid_print(&grid, stdout);
    }
    grid_free(&grid);
    array_free(&builds);
}
