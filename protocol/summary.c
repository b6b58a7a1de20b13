/* A summary's memory, and the questions that need no figures. */
#include "protocol/summary.h"

#include "protocol/containers/utf8.h"
#include "protocol/layout.h"

#define STALL_NS (SUMMARY_STALL_MS * 1000000ULL)

/* Strings are kept in blocks that never move. */
struct summary_strings {
    struct summary_strings *older;
    size_t used, size;
    char bytes[];
};

const struct loss_kind loss_kinds[LOSS_COUNT] = {
    [LOSS_UNBALANCED] = {"unbalanced", "unbalanced begins or ends"},
    [LOSS_SWITCHES] = {"switches", "stack switches without prof_fiber_enter"},
    [LOSS_CALLS] = {"calls", "calls not counted"},
    [LOSS_TAGS] = {"tags", "tag changes past the limit"},
    [LOSS_GAUGES] = {"gauges", "gauges past the limit"},
    [LOSS_CALL_ORDER] = {"call_order", "call chains shown in another order"},
    [LOSS_STACKS] = {"stacks", "threads' open scopes left out"},
    [LOSS_HISTOGRAMS] = {"histograms", "histograms left out"},
    [LOSS_MARKS] = {"marks", "frame marks of fibers not counted: use PROF_REQUEST"},
};

struct summary *summary_new(void)
{
    struct summary *summary = heap_zeroed(1, sizeof *summary);
    if (summary)
        summary->name = summary->host = summary->build = summary->run = summary->clock = "";
    return summary;
}

/* The bytes that a record's lists hold, at any depth. With `release`, it frees them too. */
static size_t walk_lists(const struct layout *layout, const void *record, bool release)
{
    size_t bytes = 0;
    for (size_t i = 0; i < layout->field_count; i++) {
        const struct field *field = &layout->fields[i];
        if (field->type == FIELD_RECORD && field->layout->form == FORM_OBJECT)
            bytes += walk_lists(field->layout, (const char *)record + field->offset, release);
        if (field->type != FIELD_LIST)
            continue;
        any_array list;
        memcpy(&list, (const char *)record + field->offset, sizeof list);
        bytes += list.capacity * field->layout->size;
        for (size_t item = 0; item < list.count; item++)
            bytes += walk_lists(field->layout, list.items + item * field->layout->size, release);
        if (release)
            array_free(&list);
    }
    return bytes;
}

void summary_slow_frame_free(struct summary_slow_frame *frame)
{
    for (size_t i = 0; i < summary_layout.field_count; i++)
        if (summary_layout.fields[i].offset == offsetof(struct summary, slow_frames))
            walk_lists(summary_layout.fields[i].layout, frame, true);
}

void summary_free(struct summary *summary)
{
    if (!summary || summary->holds--)
        return;
    walk_lists(&summary_layout, summary, true);
    while (summary->strings) {
        struct summary_strings *older = summary->strings->older;
        heap_free(summary->strings);
        summary->strings = older;
    }
    heap_free(summary);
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
        block = heap_resize(NULL, 1, sizeof *block + size);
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

bool summary_is_child(const struct summary *summary)
{
    if (!summary->parent_pid)
        return false;
    ARRAY_FOR_EACH (thread, &summary->threads)
        if (thread->frames[SPAN_RUN].work.count > 1)
            return false;
    ARRAY_FOR_EACH (context, &summary->contexts)
        if (context->caller == NO_INDEX && context->in[SPAN_RUN].calls.count > 1)
            return false;
    return true;
}

bool summary_stack_stalled(const struct summary *summary, const struct summary_stack *stack)
{
    bool busy = stack->scopes.count ? !stack->scopes.items[stack->scopes.count - 1].idle
                                    : stack->holder_tid != 0;
    return ((busy && stack->quiet_ns >= STALL_NS) || stack->frame_work_ns >= STALL_NS) &&
           !summary_is_child(summary);
}

bool summary_member_stalled(const struct summary *summary, uint32_t thread)
{
    const struct summary_thread *loop = &summary->threads.items[thread];
    ARRAY_FOR_EACH (stack, &summary->stacks)
        if (stack->tid && stack->tid == loop->worst_member.tid)
            return (loop->requests || stack->thread == thread) &&
                   summary_stack_stalled(summary, stack);
    return false;
}

bool summary_stalled(const struct summary *summary)
{
    ARRAY_FOR_EACH (stack, &summary->stacks)
        if (summary_stack_stalled(summary, stack))
            return true;
    return false;
}

size_t summary_bytes(const struct summary *summary)
{
    size_t bytes = sizeof *summary + walk_lists(&summary_layout, summary, false);
    for (const struct summary_strings *block = summary->strings; block; block = block->older)
        bytes += sizeof *block + block->size;
    return bytes;
}
