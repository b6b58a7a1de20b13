/* Pairs the two sides' programs, has each scope judged, and puts the rows in order. */
#include "viewer/model/change/comparison.h"

#include "viewer/base/or_die.h"
#include "viewer/model/change/latency.h"
#include "viewer/model/scope_list.h"

#include <math.h>

/* An event loop's frames are as long as its clients take to send, however steadily they do. */
static void compare_lengths(struct compared_program *program, const struct pooled_scope *loop,
                            const struct machine *machine)
{
    static const char *const names[LENGTH_FIGURE_COUNT] = {LENGTH_PATH, "(length p99)",
                                                           "(length worst)"};
    const struct lengths *before = loop->sides[0].lengths, *after = loop->sides[1].lengths;
    if (!before || !after || !lengths_are_paced(before) || !lengths_are_paced(after) ||
        (program->before.unit == PER_REQUEST && program->after.unit == PER_REQUEST))
        return;
    struct lost_time lost = machine->lost;
    double lost_ms =
        (lost.known_ms + lost.doubtful_ms) / after->mean.sum.units + fmax(machine->core_wait_ms, 0);
    for (enum length_figure figure = 0; figure < LENGTH_FIGURE_COUNT; figure++) {
        struct text path = {0};
        text_addf(&path, "%s%s", names[figure], loop->path + strlen(FRAME_PATH));
        *or_die(array_push(&program->scopes)) = (struct compared_scope){
            .path = or_die(strdup(text_string(&path))),
            .is_loop = true,
            .is_length = true,
            .unit = PER_FRAME,
            .change = lengths_change(before, after, figure),
            .before_calls = NAN,
            .after_calls = NAN,
            .machine.mean_ms = figure == LENGTH_MEAN ? lost_ms : lost.longest_ms,
            .work_ms = NAN,
            .fps_effect = NAN,
        };
        text_free(&path);
    }
}

/* The order of the rows. */
enum rank {
    RANK_REQUESTS,
    RANK_LOOP,
    RANK_LENGTH,
    RANK_CHANGED,
    RANK_EXPLAINED,
    RANK_UNCHANGED,
    RANK_OUTSIDE_FRAMES,
};

static enum rank scope_rank(const struct compared_scope *scope)
{
    if (strcmp(scope->path, REQUEST_PATH) == 0 && scope->unit == PER_REQUEST)
        return RANK_REQUESTS;
    if (scope->is_loop)
        return scope->is_length ? RANK_LENGTH : RANK_LOOP;
    if (scope->outside_frames)
        return RANK_OUTSIDE_FRAMES;
    if (scope->idle || scope->change.verdict <= VERDICT_NOISE)
        return RANK_UNCHANGED;
    return verdict_is_explained(scope->change.verdict) ? RANK_EXPLAINED : RANK_CHANGED;
}

static double scope_weight(const struct compared_scope *scope)
{
    const struct change *change = &scope->change;
    if (scope->is_loop || scope->idle)
        return 0;
    return isnan(change->judged_ms) ? fmax(fmax(change->before_ms, change->after_ms), 0)
                                    : fabs(change->judged_ms);
}

static int scope_compare(const void *left, const void *right)
{
    const struct compared_scope *a = left, *b = right;
    if (scope_rank(a) != scope_rank(b))
        return scope_rank(a) < scope_rank(b) ? -1 : 1;
    if (scope_weight(a) != scope_weight(b))
        return scope_weight(a) < scope_weight(b) ? 1 : -1;
    /* The lengths of one loop stay together, the mean first. */
    int order = a->is_length ? strcmp(strchr(a->path, ')'), strchr(b->path, ')')) : 0;
    if (a->is_length && !order)
        return (int)strlen(a->path) - (int)strlen(b->path);
    return order ? order : strcmp(a->path, b->path);
}

/* `name` is NULL for every program. */
static void add_program(comparison *programs, const struct fleet *const sides[2], const char *name,
                        bool of_children)
{
    side_runs runs[2] = {0};
    for (int side = 0; side < 2; side++)
        ARRAY_FOR_EACH (run, &sides[side]->processes)
            if ((!name || strcmp((*run)->summary->name, name) == 0) &&
                summary_is_child((*run)->summary) == of_children)
                *or_die(array_push(&runs[side])) = *run;
    if (!runs[0].count && !runs[1].count)
        return;

    struct pooling pooling = pooling_make(runs);
    struct machine machine = machine_of(&pooling);
    struct compared_program *program = or_die(array_push(programs));
    *program = (struct compared_program){pooling.pools[0], pooling.pools[1], of_children, {0}};
    ARRAY_FOR_EACH (scope, &pooling.scopes) {
        if (scope->sides[0].stats.batch_count || scope->sides[1].stats.batch_count)
            *or_die(array_push(&program->scopes)) = compare_scope(&pooling, *scope, &machine);
        latency_compare(program, &pooling, scope, &machine);
        if (path_is_frames(scope->path))
            compare_lengths(program, scope, &machine);
    }
    array_sort(&program->scopes, scope_compare);
    pooling_free(&pooling);
    array_free(&runs[0]);
    array_free(&runs[1]);
}

static bool has_one_program(const struct fleet *side)
{
    const char *name = NULL;
    ARRAY_FOR_EACH (run, &side->processes) {
        if (summary_is_child((*run)->summary))
            continue;
        if (name && strcmp((*run)->summary->name, name) != 0)
            return false;
        name = (*run)->summary->name;
    }
    return true;
}

static void add_by_name(comparison *programs, const struct fleet *const sides[2], bool of_children)
{
    struct map compared = {0};
    for (int side = 0; side < 2; side++) {
        ARRAY_FOR_EACH (run, &sides[side]->processes) {
            const char *name = (*run)->summary->name;
            if (map_find(&compared, hash_text(0, name)))
                continue;
            or_die(map_put(&compared, hash_text(0, name), true));
            add_program(programs, sides, name, of_children);
        }
    }
    map_free(&compared);
}

comparison comparison_make(const struct fleet *before, const struct fleet *after)
{
    comparison programs = {0};
    const struct fleet *const sides[] = {before, after};
    if (has_one_program(before) && has_one_program(after))
        add_program(&programs, sides, NULL, false);
    else
        add_by_name(&programs, sides, false);
    add_by_name(&programs, sides, true);
    return programs;
}

void comparison_free(comparison *programs)
{
    ARRAY_FOR_EACH (program, programs) {
        ARRAY_FOR_EACH (scope, &program->scopes)
            free(scope->path);
        array_free(&program->scopes);
    }
    array_free(programs);
}
