/* A comparison as text and as JSON. */
#include "viewer/export/differences.h"

#include "viewer/export/console.h"
#include "viewer/export/grid.h"
#include "viewer/model/change/check.h"

#include <math.h>

static const struct grid_column scope_columns[] = {
    {"path", NULL, .kind = GRID_TEXT},
    {NULL, "SCOPE", .kind = GRID_TEXT},
    {"idle", NULL, .kind = GRID_FLAG},
    {"per", NULL, .kind = GRID_TEXT},
    {"before_ms", NULL, GRID_FIGURE, .unit = UNIT_MS},
    {"after_ms", NULL, GRID_FIGURE, .unit = UNIT_MS},
    {"change_ms", NULL, GRID_SIGNED, .unit = UNIT_MS},
    {"change_percent", NULL, GRID_SIGNED, .unit = UNIT_PERCENT},
    {"noise_ms", NULL, GRID_FIGURE, .unit = UNIT_MS},
    {"noise_percent", NULL, GRID_FIGURE, .unit = UNIT_PERCENT},
    {"fastest_change_percent", NULL, GRID_SIGNED, .unit = UNIT_PERCENT},
    {"basis", NULL, .kind = GRID_TEXT},
    {"basis_before_ms", "A", GRID_FIGURE, .unit = UNIT_MS},
    {"basis_after_ms", "B", GRID_FIGURE, .unit = UNIT_MS},
    {"basis_change_percent", "change", GRID_SIGNED, .unit = UNIT_PERCENT},
    {"basis_noise_percent", "noise", GRID_FIGURE, .unit = UNIT_PERCENT},
    {"moved_ms", NULL, GRID_SIGNED, .unit = UNIT_MS},
    {"before_calls", NULL, GRID_FIGURE, .unit = UNIT_NONE},
    {"after_calls", NULL, GRID_FIGURE, .unit = UNIT_NONE},
    {"calls_change_percent", NULL, GRID_SIGNED, .unit = UNIT_PERCENT},
    {"per_call_change_percent", NULL, GRID_SIGNED, .unit = UNIT_PERCENT},
    {"fps_effect", "fps", GRID_SIGNED, .unit = UNIT_FPS, .spare = true},
    {"verdict", NULL, .kind = GRID_TEXT},
    {"cause", NULL, .kind = GRID_TEXT},
    {NULL, "", .kind = GRID_TEXT},
    {"fails", NULL, .kind = GRID_FLAG},
};

static void add_scope(struct grid *grid, const struct compared_program *program,
                      const struct compared_scope *scope, double percent)
{
    const struct change *change = &scope->change;
    const char *cause = compared_scope_cause(scope);
    double calls_ratio = scope->after_calls / scope->before_calls;
    const struct change_basis *basis = &change->basis;
    double basis_percent = change_basis_percent(change);
    struct text label = {0}, words = {0};
    text_addf(&label, "%s%s", scope->path, scope->idle ? " (idle)" : "");
    if (basis->kind != BY_MEAN)
        text_addf(&label, " (%s)", basis_name(basis->kind));
    if (scope->unit != program->before.unit && basis->kind != BY_FASTEST_CALL)
        text_addf(&label, " (per %s)", cost_unit_name(scope->unit));
    /* "slower calls" needs no "slower" before it. */
    const char *verdict = verdict_name(change->verdict);
    if (cause && !strstr(cause, verdict))
        text_addf(&words, "%s: ", verdict);
    text_add(&words, cause ? cause : verdict);

    grid_add_row(grid,
                 (struct grid_cell[]){
                     TEXT_CELL(scope->path),
                     TEXT_CELL(text_string(&label)),
                     NUMBER_CELL(scope->idle),
                     TEXT_CELL(cost_unit_name(scope->unit)),
                     NUMBER_CELL(change->before_ms),
                     NUMBER_CELL(change->after_ms),
                     NUMBER_CELL(change->delta_ms),
                     NUMBER_CELL(change->percent),
                     NUMBER_CELL(change->noise_ms),
                     NUMBER_CELL(100 * change->noise_ms / change->before_ms),
                     NUMBER_CELL(basis->kind == BY_FASTEST_CALL ? basis_percent : NAN),
                     TEXT_CELL(basis_name(basis->kind)),
                     NUMBER_CELL(basis->before_ms),
                     NUMBER_CELL(basis->after_ms),
                     NUMBER_CELL(basis_percent),
                     NUMBER_CELL(100 * basis->noise_ms / basis->before_ms),
                     NUMBER_CELL(scope->moved_ms),
                     NUMBER_CELL(scope->before_calls),
                     NUMBER_CELL(scope->after_calls),
                     NUMBER_CELL(100 * (calls_ratio - 1)),
                     NUMBER_CELL((100 + change->percent) / calls_ratio - 100),
                     NUMBER_CELL(scope->fps_effect),
                     TEXT_CELL(verdict),
                     TEXT_CELL(cause),
                     TEXT_CELL(text_string(&words)),
                     NUMBER_CELL(compared_scope_check(program, scope, percent) == CHECK_FAILS),
                 });
    text_free(&label);
    text_free(&words);
}

static struct grid scopes_grid(const struct compared_program *program, double percent)
{
    struct grid grid = GRID_OF(scope_columns);
    ARRAY_FOR_EACH (scope, &program->scopes)
        if (scope->change.verdict != VERDICT_NONE)
            add_scope(&grid, program, scope, percent);
    return grid;
}

static void write_rates(const struct pool *pool, struct text *line)
{
    if (pool->unit == PER_FRAME) {
        text_addf(line, ": %.0f frame%s, ", pool->frames, text_plural(pool->frames));
        unit_write(UNIT_FPS, pool->fps, line);
        text_add(line, " fps, ");
        unit_write(UNIT_FPS, pool->uncapped_fps, line);
        text_add(line, " uncapped");
    } else if (pool->unit == PER_REQUEST) {
        text_addf(line, ": %.0f request%s, ", pool->requests, text_plural(pool->requests));
        unit_write(UNIT_FPS, pool->per_second, line);
        text_add(line, " req/s, p99 ");
        percentile_write(pool->latency_p99_ms, NAN, line);
    }
}

static void print_pool(const char *letter, const struct pool *pool, bool of_children, FILE *out)
{
    const struct summary *latest = pool->latest;
    struct text line = {0};
    if (of_children)
        text_addf(&line, "%zu child%s of %s", pool->run_count, pool->run_count > 1 ? "ren" : "",
                  latest->name);
    else if (pool->run_count > 1)
        text_addf(&line, "%s, %zu runs", latest->name, pool->run_count);
    else
        text_addf(&line, "%s on %s%s%s", latest->name, latest->host,
                  *latest->build ? ", build " : "", latest->build);
    write_rates(pool, &line);
    if (of_children) {
        text_add(&line, ", heard for ");
        duration_write(pool->uptime_ms / (double)pool->run_count, &line);
        text_add(&line, pool->run_count > 1 ? " each" : "");
    }
    console_line(out, "%s  %s", letter, text_string(&line));
    text_free(&line);
}

static void print_legend(const struct compared_program *program, FILE *out)
{
    bool fastest = false, net = false, moved = false, load = false, stray = false;
    ARRAY_FOR_EACH (scope, &program->scopes) {
        fastest |= scope->change.basis.kind == BY_FASTEST_CALL;
        net |= scope->change.basis.kind == BY_NET;
        stray |= scope->is_length && scope->unit == PER_FRAME &&
                 scope->change.verdict == VERDICT_NOISE && fabs(scope->change.percent) > 50;
        moved |= scope->change.verdict == VERDICT_MOVED;
        load |= scope->change.verdict == VERDICT_LOAD;
    }
    if (fastest)
        fputs("fastest: the mean is too noisy to tell, so the row shows the fastest call\n", out);
    if (stray)
        fputs("length: a single long frame, or any that were only preempted, are noise\n", out);
    if (moved)
        fputs("moved: the work only went from one thread to another\n", out);
    if (load)
        fputs("load: other traffic, or another mix of requests, can explain the change\n", out);
    if (net)
        fputs("net: A allows for what traffic, moved work or preemption can explain\n", out);
}

static void print_program(const struct compared_program *program, FILE *out)
{
    static const char *const captions[] = {
        [PER_CALL] = "time per call",
        [PER_FRAME] = "time per frame; fps is what that change alone does to the uncapped rate",
        [PER_REQUEST] = "time per request; at and under a request's path, per request of that kind",
    };
    const struct pool *before = &program->before, *after = &program->after;
    if (!before->run_count || !after->run_count) {
        console_line(out, program->of_children ? "%s has children only in %s" : "%s is only in %s",
                     (before->run_count ? before : after)->latest->name,
                     before->run_count ? "A" : "B");
        return;
    }
    print_pool("A", before, program->of_children, out);
    print_pool("B", after, program->of_children, out);
    if ((before->unit == PER_CALL) != (after->unit == PER_CALL)) {
        fprintf(out, "Only one of them has %ss, so their times cannot be compared.\n",
                cost_unit_name(before->unit == PER_CALL ? after->unit : before->unit));
        return;
    }
    if (!program->scopes.count)
        return;
    fprintf(out, "\n%s\n", captions[before->unit]);
    struct grid grid = scopes_grid(program, NAN);
    grid_print(&grid, out);
    grid_free(&grid);
    print_legend(program, out);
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
    json_add_number(object, "requests", pool->requests);
    json_add_number(object, "requests_per_second", pool->per_second);
    json_add_number(object, "latency_p50_ms", pool->latency_p50_ms);
    json_add_number(object, "latency_p99_ms", pool->latency_p99_ms);
}

void differences_print_json(const comparison *programs, double percent, FILE *out)
{
    cJSON *root = json_new(), *list = json_add_array(root, "programs");
    cJSON *children = json_add_array(root, "children");
    ARRAY_FOR_EACH (program, programs) {
        cJSON *object = json_add_object(program->of_children ? children : list, NULL);
        add_pool_json(object, "before", &program->before);
        add_pool_json(object, "after", &program->after);
        struct grid grid = scopes_grid(program, percent);
        grid_add_json(&grid, object, "scopes");
        grid_free(&grid);
    }
    json_print(root, out);
}
