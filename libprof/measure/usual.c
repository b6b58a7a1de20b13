/* What each context usually does in a frame. */
#include "libprof/measure/usual.h"

#include "libprof/base/clock.h"

static struct checkpoint checkpoint_now(const struct context *context, uint32_t frames)
{
    return (struct checkpoint){context->self, (uint32_t)context->count, frames};
}

void usual_count_frame(struct context_tree *tree, uint32_t *frames)
{
    if (++*frames % CHECKPOINT_FRAMES)
        return;
    RAN_FOR_EACH (context, tree, UNIT_FRAME) {
        context->older = context->newer;
        context->newer = checkpoint_now(context, *frames);
    }
    tree->first_checkpoint_frames = *frames - CHECKPOINT_FRAMES;
}

void usual_skip_frame(struct context_tree *tree)
{
    RAN_FOR_EACH (context, tree, UNIT_FRAME) {
        struct counts part = context_part(context, UNIT_FRAME);
        context->older.self += part.self;
        context->newer.self += part.self;
        context->older.count += (uint32_t)part.count;
        context->newer.count += (uint32_t)part.count;
    }
}

void usual_start_anew(struct context_tree *tree, uint32_t frames)
{
    CONTEXT_FOR_EACH (context, tree)
        context->older = context->newer = checkpoint_now(context, frames);
    tree->first_checkpoint_frames = frames;
}

static struct blame compare(const struct context_tree *tree, const struct context *context,
                            uint32_t frames)
{
    struct counts part = {0};
    if (context_ran(tree, context, UNIT_FRAME))
        part = context_part(context, UNIT_FRAME);
    struct blame blame = {.self = part.self, .count = part.count};
    frames -= context->older.frames;
    if (frames) {
        uint32_t count = (uint32_t)(context->count - part.count) - context->older.count;
        blame.usual = saturating_sub(context->self - part.self, context->older.self) / frames;
        blame.usual_count = (uint64_t)count * USUAL_COUNT_FRAMES / frames;
    }
    return blame;
}

static void compare_path(const struct context_tree *tree, const struct context *first,
                         uint32_t frames, enum blame_role role, struct blames *blames)
{
    struct blame sum = {.path = first->path, .role = role};
    for (const struct context *context = first; context; context = context->next_of_path) {
        /* A wait for work makes no frame slow, and may span other threads' turns. */
        if (context_idle(context) != (role == ROLE_IDLE) || context->awaits_work)
            continue;
        struct blame own = compare(tree, context, frames);
        sum.self += own.self;
        sum.usual += own.usual;
        sum.count += own.count;
        sum.usual_count += own.usual_count;
    }
    if (sum.self)
        blames_add(blames, sum);
}

void usual_compare(struct context_tree *tree, uint32_t frames, bool with_idle,
                   struct blames *blames)
{
    RAN_FOR_EACH (context, tree, UNIT_FRAME)
        context->first_of_path->to_compare = true;
    RAN_FOR_EACH (context, tree, UNIT_FRAME) {
        struct context *first = context->first_of_path;
        if (first->to_compare)
            compare_path(tree, first, frames, ROLE_OWN, blames);
        if (first->to_compare && with_idle)
            compare_path(tree, first, frames, ROLE_IDLE, blames);
        first->to_compare = false;
    }
}
