/* A summary's memory, and the questions that need no figures. */
#include "protocol/summary.h"

#include "protocol/containers/utf8.h"

#define STALL_NS 2000000000ULL

/* Strings are kept in blocks that never move. */
struct summary_strings {
    struct summary_strings *older;
    size_t used, size;
    char bytes[];
};

const struct loss_kind loss_kinds[LOSS_COUNT] = {
    [LOSS_UNBALANCED] = {"unbalanced", "unbalanced begins or ends"},
    [LOSS_CALLS] = {"calls", "calls not counted"},
    [LOSS_TAGS] = {"tags", "tag changes past the limit"},
    [LOSS_GAUGES] = {"gauges", "gauges past the limit"},
    [LOSS_CALL_ORDER] = {"call_order", "call chains shown in another order"},
    [LOSS_STACKS] = {"stacks", "threads' open scopes left out"},
    [LOSS_HISTOGRAMS] = {"histograms", "histograms left out"},
};

struct summary *summary_new(void)
{
    struct summary *summary = calloc(1, sizeof *summary);
    if (summary)
        summary->name = summary->host = summary->build = summary->run = summary->clock = "";
    return summary;
}

void summary_free(struct summary *summary)
{
    if (!summary || summary->holds--)
        return;
    ARRAY_FOR_EACH (stack, &summary->stacks)
        array_free(&stack->scopes);
    ARRAY_FOR_EACH (frame, &summary->slow_frames) {
        array_free(&frame->tags);
        array_free(&frame->scopes);
    }
    ARRAY_FOR_EACH (situation, &summary->situations)
        array_free(&situation->scopes);
    array_free(&summary->paths);
    array_free(&summary->threads);
    array_free(&summary->contexts);
    array_free(&summary->stacks);
    array_free(&summary->tags);
    array_free(&summary->slow_frames);
    array_free(&summary->situations);
    array_free(&summary->gauges);
    while (summary->strings) {
        struct summary_strings *older = summary->strings->older;
        free(summary->strings);
        summary->strings = older;
    }
    free(summary);
}

const char *summary_keep(struct summary *summary, const char *string)
{
    enum {
        BLOCK_BYTES = 2048
    };
    size_t length = 0;
    unsigned char all_bits = 0;
    while (string[length])
        all_bits |= (unsigned char)string[length++];
    bool ascii = all_bits < 0x80;
    size_t room = (ascii ? length : length * strlen(UTF8_REPLACEMENT)) + 1;

    struct summary_strings *block = summary->strings;
    if (!block || block->size - block->used < room) {
        size_t size = room > BLOCK_BYTES ? room : BLOCK_BYTES;
        block = malloc(sizeof *block + size);
        if (!block)
            return NULL;
        *block = (struct summary_strings){.older = summary->strings, .size = size};
        summary->strings = block;
    }
    char *copy = block->bytes + block->used;
    if (ascii)
        memcpy(copy, string, room);
    else
        length = utf8_copy(copy, room, string);
    block->used += length + 1;
    return copy;
}

void summary_path_write(const struct summary *summary, uint32_t path, struct text *out)
{
    uint32_t chain[SUMMARY_MAX_DEPTH];
    size_t depth = 0;
    for (; path != NO_INDEX && depth < COUNT_OF(chain); path = summary->paths.items[path].parent)
        chain[depth++] = path;
    while (depth--) {
        text_add(out, "/");
        text_add(out, summary->paths.items[chain[depth]].name);
    }
}

void durations_add(struct durations *sum, const struct durations *more)
{
    if (more->count && (!sum->count || more->min_ns < sum->min_ns))
        sum->min_ns = more->min_ns;
    if (more->max_ns > sum->max_ns)
        sum->max_ns = more->max_ns;
    sum->count += more->count;
    sum->sum_ns += more->sum_ns;
}

void context_counters_add(struct context_counters *sum, const struct context_counters *more)
{
    durations_add(&sum->calls, &more->calls);
    sum->self_ns += more->self_ns;
    sum->framed_count += more->framed_count;
    sum->framed_self_ns += more->framed_self_ns;
}

bool summary_stack_stalled(const struct summary_stack *stack)
{
    bool busy = stack->scopes.count && !stack->scopes.items[stack->scopes.count - 1].idle;
    return (busy && stack->quiet_ns >= STALL_NS) || stack->frame_work_ns >= STALL_NS;
}

bool summary_stalled(const struct summary *summary)
{
    ARRAY_FOR_EACH (stack, &summary->stacks)
        if (summary_stack_stalled(stack))
            return true;
    return false;
}

#define BYTES_OF(array) ((array).capacity * sizeof *(array).items)

size_t summary_bytes(const struct summary *summary)
{
    size_t bytes = sizeof *summary + BYTES_OF(summary->paths) + BYTES_OF(summary->threads) +
                   BYTES_OF(summary->contexts) + BYTES_OF(summary->stacks) +
                   BYTES_OF(summary->tags) + BYTES_OF(summary->slow_frames) +
                   BYTES_OF(summary->situations) + BYTES_OF(summary->gauges);
    ARRAY_FOR_EACH (stack, &summary->stacks)
        bytes += BYTES_OF(stack->scopes);
    ARRAY_FOR_EACH (frame, &summary->slow_frames)
        bytes += BYTES_OF(frame->tags) + BYTES_OF(frame->scopes);
    ARRAY_FOR_EACH (situation, &summary->situations)
        bytes += BYTES_OF(situation->scopes);
    for (const struct summary_strings *block = summary->strings; block; block = block->older)
        bytes += sizeof *block + block->size;
    return bytes;
}
