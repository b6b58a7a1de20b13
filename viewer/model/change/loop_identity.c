/* Knows a loop by the scopes that it runs, and by its thread's name. */
#include "viewer/model/change/loop_identity.h"

#include "protocol/containers/keyed.h"
#include "viewer/base/or_die.h"
#include "viewer/model/names.h"

#include <math.h>

static void add_id(struct id_set *set, uint64_t id)
{
    *or_die(keyed_item(&set->ids, &set->indexes, id)) = id;
}

static uint64_t row_id(const struct figures *figures, const struct summary_context *context)
{
    uint32_t row = figures->row_of_context.items[context - figures->summary->contexts.items];
    return figures->rows.items[row].id;
}

void loop_identity_add_run(struct loop_identity *identity, const struct figures *figures,
                           uint32_t thread)
{
    const struct summary *summary = figures->summary;
    identity->name_key = thread_name_key(summary->threads.items[thread].name);
    struct map of_other_loops = {0};
    ARRAY_FOR_EACH (context, &summary->contexts)
        if (summary_context_owner(context) != thread && context->in[SPAN_RUN].calls.count &&
            summary->threads.items[summary_context_owner(context)].marks_frames)
            or_die(map_put(&of_other_loops, row_id(figures, context), true));
    ARRAY_FOR_EACH (context, &summary->contexts) {
        if (summary_context_owner(context) != thread || !context->in[SPAN_RUN].calls.count)
            continue;
        uint64_t id = row_id(figures, context);
        if (context->caller == NO_INDEX)
            add_id(&identity->top, id);
        if (!map_find(&of_other_loops, id))
            add_id(&identity->own, id);
    }
    map_free(&of_other_loops);
}

/* Of the ids in either set, the part that is in both. */
static double part_shared(const struct id_set *set, const struct id_set *other)
{
    double shared = 0;
    ARRAY_FOR_EACH (id, &set->ids)
        shared += map_find(&other->indexes, *id) != NULL;
    return shared / fmax((double)(set->ids.count + other->ids.count) - shared, 1);
}

double loop_identity_likeness(const struct loop_identity *one, const struct loop_identity *other)
{
    return 4 * part_shared(&one->top, &other->top) + 2 * part_shared(&one->own, &other->own) +
           (one->name_key == other->name_key);
}

void loop_identity_free(struct loop_identity *identity)
{
    array_free(&identity->top.ids);
    map_free(&identity->top.indexes);
    array_free(&identity->own.ids);
    map_free(&identity->own.indexes);
}
