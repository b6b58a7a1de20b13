/* Work is known by the last part of its path, since the rest changes with its caller. What some
 * threads lost of it and others gained has moved, provided that calls went along. */
#include "viewer/model/change/moves.h"

#include "protocol/containers/keyed.h"
#include "viewer/base/or_die.h"
#include "viewer/model/names.h"

#include <math.h>

/* Calls that differ by no more than this part count as the same. */
#define CALL_TOLERANCE 0.05

/* The self time of one path in one group of threads. */
struct thread_work {
    uint64_t name, name_on_thread;
    double ms[2], calls[2];
    double moved_part[2]; /* of `ms` */
};

/* Of one name, on one thread or on all, for each frame or request. */
struct balance {
    double delta_ms, calls[2]; /* on one */
    double shifted_ms[2];      /* lost, and gained */
    bool calls_moved;          /* on all */
};

struct balances {
    ARRAY(struct balance) all;
    struct map indexes;
};

/* Of one run. */
struct run_view {
    const struct figures *figures;
    uint32_t leading_loop;
    bool by_frames;
};

static struct run_view view_of(const struct figures *figures)
{
    uint32_t leading = leading_frame_loop(figures->summary);
    return (struct run_view){figures, leading, leading == headline_loop(figures->summary)};
}

static uint64_t thread_key(const struct run_view *run, uint32_t index)
{
    const struct summary_thread *thread = &run->figures->summary->threads.items[index];
    if (index == run->leading_loop)
        return 0;
    return hash_number(thread_name_key(thread->name), thread->marks_frames);
}

static const struct row *row_of(const struct run_view *run, size_t context)
{
    return &run->figures->rows.items[run->figures->row_of_context.items[context]];
}

static double self_ns(const struct run_view *run, const struct summary_context *context)
{
    const struct context_counters *counters = &context->in[SPAN_RUN];
    return run->by_frames ? counters->framed_self_ns : counters->self_ns;
}

void moves_add_run(struct moves *moves, int side, const struct figures *figures)
{
    const struct summary *summary = figures->summary;
    struct run_view run = view_of(figures);
    moves->units[side] += loop_figures(summary, headline_loop(summary), SPAN_RUN).frames;
    for (size_t i = 0; i < summary->contexts.count; i++) {
        const struct summary_context *context = &summary->contexts.items[i];
        const struct context_counters *counters = &context->in[SPAN_RUN];
        if (context->idle || !counters->calls.count)
            continue;
        uint64_t thread = thread_key(&run, summary_context_owner(context));
        struct thread_work *work = or_die(
            keyed_item(&moves->work, &moves->indexes, hash_number(row_of(&run, i)->id, thread)));
        work->name = hash_text(0, row_of(&run, i)->name);
        work->name_on_thread = hash_number(work->name, thread);
        work->ms[side] += self_ns(&run, context) / 1e6;
        work->calls[side] +=
            (double)(run.by_frames ? counters->framed_count : counters->calls.count);
    }
}

static struct balance *balance_of(struct balances *balances, uint64_t key)
{
    return or_die(keyed_item(&balances->all, &balances->indexes, key));
}

static double delta_ms(const struct moves *moves, const struct thread_work *work)
{
    return work->ms[1] / moves->units[1] - work->ms[0] / moves->units[0];
}

/* The side that has more of it; or -1 if its thread as a whole went the other way. */
static int heavier_side(const struct moves *moves, const struct thread_work *work,
                        const struct balance *on_thread)
{
    return delta_ms(moves, work) * on_thread->delta_ms > 0 ? on_thread->delta_ms > 0 : -1;
}

void moves_match(struct moves *moves)
{
    if (moves->units[0] == 0 || moves->units[1] == 0)
        return;
    struct balances threads = {0}, names = {0};
    ARRAY_FOR_EACH (work, &moves->work) {
        struct balance *on_thread = balance_of(&threads, work->name_on_thread);
        on_thread->delta_ms += delta_ms(moves, work);
        for (int side = 0; side < 2; side++)
            on_thread->calls[side] += work->calls[side] / moves->units[side];
    }
    ARRAY_FOR_EACH (work, &moves->work) {
        const struct balance *on_thread = balance_of(&threads, work->name_on_thread);
        struct balance *on_all = balance_of(&names, work->name);
        int side = heavier_side(moves, work, on_thread);
        if (side < 0)
            continue;
        on_all->shifted_ms[side] += fabs(delta_ms(moves, work));
        on_all->calls_moved |=
            on_thread->calls[side] > (1 + CALL_TOLERANCE) * on_thread->calls[!side];
    }
    ARRAY_FOR_EACH (work, &moves->work) {
        const struct balance *on_all = balance_of(&names, work->name);
        int side = heavier_side(moves, work, balance_of(&threads, work->name_on_thread));
        if (side < 0 || !on_all->calls_moved || on_all->shifted_ms[!side] == 0)
            continue;
        double matched = fmin(on_all->shifted_ms[!side] / on_all->shifted_ms[side], 1);
        work->moved_part[side] =
            matched * fabs(delta_ms(moves, work)) * moves->units[side] / work->ms[side];
        moves->found = true;
    }
    array_free(&threads.all);
    map_free(&threads.indexes);
    array_free(&names.all);
    map_free(&names.indexes);
}

/* The totals of a summary that holds only the moved time reach all its callers and parents. */
void moves_of_run(const struct moves *moves, int side, const struct summary *summary,
                  void (*take)(void *context, const struct figures *moved, const struct row *row),
                  void *context)
{
    if (!moves->found)
        return;
    struct figures figures = {0};
    or_die(figures_compute(&figures, summary, FIGURES_DEFAULT));
    struct run_view run = view_of(&figures);
    struct summary moved = *summary;
    moved.contexts.items =
        or_die(calloc(summary->contexts.count + 1, sizeof *moved.contexts.items));
    for (size_t i = 0; i < summary->contexts.count; i++) {
        struct summary_context *copy = &moved.contexts.items[i];
        *copy = summary->contexts.items[i];
        const uint64_t *index =
            map_find(&moves->indexes, hash_number(row_of(&run, i)->id,
                                                  thread_key(&run, summary_context_owner(copy))));
        double part = index ? moves->work.items[*index].moved_part[side] : 0;
        copy->in[SPAN_RUN].framed_self_ns = copy->in[SPAN_RUN].self_ns = part * self_ns(&run, copy);
    }
    or_die(figures_compute(&figures, &moved, FIGURES_DEFAULT));
    ARRAY_FOR_EACH (row, &figures.rows)
        take(context, &figures, row);
    figures_free(&figures);
    free(moved.contexts.items);
}

void moves_free(struct moves *moves)
{
    array_free(&moves->work);
    map_free(&moves->indexes);
}
