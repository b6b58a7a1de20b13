/* A comparison as text and as JSON. */
#include "viewer/export/differences.h"

#include "viewer/export/console.h"
#include "viewer/export/grid.h"

#include <math.h>

static const struct grid_column scope_columns[] = {
    {"path", NULL, .kind = GRID_TEXT},
    {NULL, "SCOPE", .kind = GRID_TEXT},
    {"idle", NULL, .kind = GRID_FLAG},
    {"per", NULL, .kind = GRID_TEXT},
    {"before_ms", "A", GRID_FIGURE, .unit = UNIT_MS},
    {"after_ms", "B", GRID_FIGURE, .unit = UNIT_MS},
    {"change_ms", NULL, GRID_SIGNED, .unit = UNIT_MS},
    {"change_percent", "change", GRID_SIGNED, .unit = UNIT_PERCENT},
    {"noise_ms", NULL, GRID_FIGURE, .unit = UNIT_MS},
    {"noise_percent", "noise", GRID_FIGURE, .unit = UNIT_PERCENT},
    {"fastest_change_percent", "fastest", GRID_SIGNED, .unit = UNIT_PERCENT},
    {"fps_effect", "fps", GRID_SIGNED, .unit = UNIT_FPS},
    {"verdict", "", .kind = GRID_TEXT},
    {"fails", NULL, .kind = GRID_FLAG},
};

static struct grid scopes_grid(const struct compared_program *program, double percent)
{
    struct grid grid = GRID_OF(scope_columns);
    struct text label = {0};
    ARRAY_FOR_EACH (scope, &program->scopes) {
        const struct change *change = &scope->change;
        if (change->verdict == VERDICT_NONE)
            continue;
        text_truncate(&label, 0);
        text_addf(&label, "%s%s%s", scope->path, scope->idle ? " (idle)" : "",
                  scope->outside_frames ? " (per call)" : "");
        grid_add_row(&grid, (struct grid_cell[]){
                                TEXT_CELL(scope->path),
                                TEXT_CELL(text_string(&label)),
                                NUMBER_CELL(scope->idle),
                                TEXT_CELL(scope->per_frame ? "frame" : "call"),
                                NUMBER_CELL(change->before_ms),
                                NUMBER_CELL(change->after_ms),
                                NUMBER_CELL(change->delta_ms),
                                NUMBER_CELL(change->percent),
                                NUMBER_CELL(change->noise_ms),
                                NUMBER_CELL(100 * change->noise_ms / change->before_ms),
                                NUMBER_CELL(change->min_call_percent),
                                NUMBER_CELL(scope->fps_effect),
                                TEXT_CELL(verdict_name(change->verdict)),
                                NUMBER_CELL(compared_scope_check(scope, percent) == CHECK_FAILS),
                            });
    }
    text_free(&label);
    return grid;
}

static void print_pool(const char *letter, const struct pool *pool, FILE *out)
{
    const struct summary *latest = pool->latest;
    struct text line = {0};
    if (pool->run_count > 1)
        text_addf(&line, "%s, %zu runs", latest->name, pool->run_count);
    else
        text_addf(&line, "%s on %s%s%s", latest->name, latest->host,
                  *latest->build ? ", build " : "", latest->build);
    if (pool->frames > 0) {
        text_addf(&line, ": %.0f frame%s, ", pool->frames, text_plural(pool->frames));
        unit_write(UNIT_FPS, pool->fps, &line);
        text_add(&line, " fps, ");
        unit_write(UNIT_FPS, pool->uncapped_fps, &line);
        text_add(&line, " uncapped");
    }
    console_line(out, "%s  %s", letter, text_string(&line));
    text_free(&line);
}

static void print_program(const struct compared_program *program, FILE *out)
{
    const struct pool *before = &program->before, *after = &program->after;
    if (!before->run_count || !after->run_count) {
        console_line(out, "%s is only in %s", (before->run_count ? before : after)->latest->name,
                     before->run_count ? "A" : "B");
        return;
    }
    print_pool("A", before, out);
    print_pool("B", after, out);
    if ((before->frames > 0) != (after->frames > 0)) {
        fputs("Only one of them has frames, so their times cannot be compared.\n", out);
        return;
    }
    fputs(before->frames > 0
              ? "\nms per frame; fps is what that change alone does to the uncapped rate\n"
              : "\nms per call\n",
          out);
    struct grid grid = scopes_grid(program, NAN);
    grid_print(&grid, out);
    grid_free(&grid);

    bool by_fastest = false;
    ARRAY_FOR_EACH (scope, &program->scopes)
        by_fastest |= !isnan(scope->change.min_call_percent);
    if (by_fastest)
        fputs("fastest: the change in the fastest call decides where the mean is too noisy\n", out);
}

void differences_print(const comparison *programs, FILE *out)
{
    ARRAY_FOR_EACH (program, programs) {
        if (program > programs->items)
            fputc('\n', out);
        print_program(program, out);
    }
}

static void add_pool_json(cJSON *program, const char *key, const struct pool *pool)
{
    if (!pool->run_count) {
        json_add_string(program, key, NULL);
        return;
    }
    cJSON *object = json_add_object(program, key);
    json_add_string(object, "name", pool->latest->name);
    json_add_number(object, "runs", (double)pool->run_count);
    json_add_number(object, "frames", pool->frames);
    json_add_number(object, "fps", pool->fps);
    json_add_number(object, "uncapped_fps", pool->uncapped_fps);
}

void differences_print_json(const comparison *programs, double percent, FILE *out)
{
    cJSON *root = json_new(), *list = json_add_array(root, "programs");
    ARRAY_FOR_EACH (program, programs) {
        cJSON *object = json_add_object(list, NULL);
        add_pool_json(object, "before", &program->before);
        add_pool_json(object, "after", &program->after);
        struct grid grid = scopes_grid(program, percent);
        grid_add_json(&grid, object, "scopes");
        grid_free(&grid);
    }
    json_print(root, out);
}
