/* Checks that a summary's parts fit together. Each check returns the fault, or NULL. */
#include "protocol/codec.h"

#include "protocol/containers/map.h"

static const char *check_paths(const struct summary *summary)
{
    const char *fault = NULL;
    struct map seen = {0};
    ARRAY(uint32_t) depths = {0};
    if (!array_resize(&depths, summary->paths.count))
        return "out of memory";
    for (uint32_t i = 0; i < summary->paths.count && !fault; i++) {
        const struct summary_path *path = &summary->paths.items[i];
        bool top = path->parent == NO_INDEX;
        if (!top && path->parent >= i) {
            fault = "a path's parent does not come before it, so parents could form a cycle";
            break;
        }
        depths.items[i] = top ? 1 : depths.items[path->parent] + 1;
        if (depths.items[i] > SUMMARY_MAX_DEPTH)
            fault = "a path is more than 1024 deep";
        else if (!*path->name || strchr(path->name, '/'))
            fault = "a path's name is empty or holds a slash";
        else if (!map_put(&seen, hash_text(path->parent, path->name), i))
            fault = "out of memory";
        else if (seen.count == i) /* it replaced an entry */
            fault = "a path appears twice";
    }
    map_free(&seen);
    array_free(&depths);
    return fault;
}

static const char *check_contexts(const struct summary *summary)
{
    const struct summary_context *contexts = summary->contexts.items;
    for (uint32_t i = 0; i < summary->contexts.count; i++) {
        uint32_t caller = contexts[i].caller;
        if (contexts[i].path >= summary->paths.count ||
            contexts[i].thread >= summary->threads.count ||
            contexts[i].loop > summary->threads.count)
            return "a context names a path or thread that is not there";
        if (caller != NO_INDEX && caller >= i)
            return "a context's caller does not come before it, so callers could form a cycle";
        if (caller != NO_INDEX && contexts[caller].thread != contexts[i].thread)
            return "a context's caller is on another thread";
    }
    return NULL;
}

static const char *check_stacks(const struct summary *summary)
{
    ARRAY_FOR_EACH (stack, &summary->stacks) {
        if (stack->thread >= summary->threads.count)
            return "a stack names a thread that is not there";
        ARRAY_FOR_EACH (scope, &stack->scopes)
            if (scope->path >= summary->paths.count)
                return "an open scope names a path that is not there";
    }
    return NULL;
}

static bool blames_are_valid(const struct summary *summary, const summary_blames *blames)
{
    ARRAY_FOR_EACH (blame, blames)
        if (blame->path >= summary->paths.count || blame->thread >= summary->threads.count)
            return false;
    return true;
}

static bool detail_is_valid(const struct summary_detail *detail)
{
    ARRAY_FOR_EACH (lane, &detail->lanes)
        ARRAY_FOR_EACH (call, &lane->calls)
            if (call->name >= detail->names.count || call->depth >= SUMMARY_MAX_DEPTH)
                return false;
    uint32_t most_depth = 0;
    ARRAY_FOR_EACH (function, &detail->functions) {
        if (function->name >= detail->names.count || function->depth > most_depth ||
            function->depth >= SUMMARY_MAX_DEPTH)
            return false;
        most_depth = function->depth + 1;
    }
    return true;
}

static const char *check_slow_frames(const struct summary *summary)
{
    ARRAY_FOR_EACH (frame, &summary->slow_frames) {
        if (frame->thread >= summary->threads.count || !blames_are_valid(summary, &frame->scopes) ||
            (summary->threads.items[frame->thread].requests &&
             frame->request >= summary->paths.count))
            return "a slow frame names a path or thread that is not there";
        if (!detail_is_valid(&frame->detail))
            return "a slow frame's call or function has no name, or lies too deep";
        ARRAY_FOR_EACH (tag, &frame->tags)
            if (*tag >= summary->tags.count)
                return "a slow frame names a tag that is not there";
    }
    return NULL;
}

static const char *check_situations(const struct summary *summary)
{
    ARRAY_FOR_EACH (situation, &summary->situations)
        if (situation->tag >= summary->tags.count || situation->thread >= summary->threads.count ||
            !blames_are_valid(summary, &situation->scopes))
            return "a situation names a tag, path or thread that is not there";
    return NULL;
}

static const char *check_samples(const struct summary *summary)
{
    const char *fault = NULL;
    ARRAY(uint32_t) depths = {0};
    if (!array_resize(&depths, summary->samples.count))
        return "out of memory";
    for (uint32_t i = 0; i < summary->samples.count && !fault; i++) {
        const struct summary_sample *sample = &summary->samples.items[i];
        const struct summary_sample *caller =
            sample->caller && sample->caller <= i ? sample - i + sample->caller - 1 : sample;
        depths.items[i] = caller == sample ? 1 : depths.items[sample->caller - 1] + 1;
        if (sample->function >= summary->functions.count ||
            sample->thread >= summary->threads.count || sample->context > summary->contexts.count)
            fault = "a sample names a function, context or thread that is not there";
        else if (sample->caller > i || caller->context != sample->context ||
                 caller->thread != sample->thread)
            fault = "a sample's caller does not come before it, in the same context";
        else if (depths.items[i] > SUMMARY_MAX_DEPTH)
            fault = "a sample is more than 1024 deep";
    }
    array_free(&depths);
    return fault;
}

bool summary_validate(const struct summary *summary, struct text *error)
{
    static const char *(*const checks[])(const struct summary *) = {
        check_paths,       check_contexts,   check_stacks,
        check_slow_frames, check_situations, check_samples,
    };
    for (size_t i = 0; i < COUNT_OF(checks); i++) {
        const char *fault = checks[i](summary);
        if (fault) {
            text_add(error, fault);
            return false;
        }
    }
    return true;
}
