/* Follows the holders of mutexes, and puts what a thread waits for in words. */
#include "protocol/report/stall.h"

enum {
    LONGEST_RING = 64
};

const struct summary_stack *stall_holder(const struct summary *summary,
                                         const struct summary_stack *stack)
{
    if (!stack->holder_tid)
        return NULL;
    ARRAY_FOR_EACH (other, &summary->stacks)
        if (other->tid == stack->holder_tid)
            return other;
    return NULL;
}

bool stall_is_deadlock(const struct summary *summary, const struct summary_stack *stack)
{
    const struct summary_stack *next = stall_holder(summary, stack);
    for (int steps = 0; next && next != stack && steps < LONGEST_RING; steps++)
        next = stall_holder(summary, next);
    return next == stack;
}

bool summary_deadlocked(const struct summary *summary)
{
    ARRAY_FOR_EACH (stack, &summary->stacks)
        if (stall_is_deadlock(summary, stack))
            return true;
    return false;
}

bool stall_is_holder(const struct summary *summary, const struct summary_stack *stack)
{
    ARRAY_FOR_EACH (other, &summary->stacks)
        if (other->holder_tid && other->holder_tid == stack->tid)
            return true;
    return false;
}

static void write_holder(const struct summary *summary, const struct summary_stack *waiter,
                         struct text *out)
{
    const struct summary_stack *holder = stall_holder(summary, waiter);
    text_add_printable(out, holder ? summary->threads.items[holder->thread].name : "thread");
    text_addf(out, " %u", waiter->holder_tid);
}

static void write_mutex(const struct summary *summary, const struct summary_stack *stack,
                        struct text *out)
{
    const struct summary_stack *holder = stall_holder(summary, stack);
    if (holder == stack) {
        text_add(out, "deadlock: waits for a mutex that it holds itself");
        return;
    }
    bool deadlock = stall_is_deadlock(summary, stack);
    text_addf(out, "%swaits for a mutex held by ", deadlock ? "deadlock: " : "");
    write_holder(summary, stack, out);
    if (!deadlock) {
        text_add(out, holder && stall_is_deadlock(summary, holder) ? ", which is deadlocked" : "");
        return;
    }
    for (; holder->holder_tid != stack->tid; holder = stall_holder(summary, holder)) {
        text_add(out, ", which waits for ");
        write_holder(summary, holder, out);
    }
    text_add(out, ", which waits for this thread");
}

bool stall_wait_write(const struct summary *summary, const struct summary_stack *stack,
                      struct text *out)
{
    if (stack->holder_tid) {
        write_mutex(summary, stack, out);
    } else if (stack->call) {
        text_add(out, "blocked in ");
        text_add_printable(out, stack->call);
        text_add(out, stack->target ? " on " : "");
        text_add_printable(out, stack->target ? stack->target : "");
    }
    return stack->holder_tid || stack->call;
}

void stall_functions_write(const struct summary_stack *stack, size_t most, struct text *out)
{
    for (size_t i = 0; i < stack->functions.count && i < most; i++) {
        text_add(out, i ? " < " : "");
        text_add_printable(out, stack->functions.items[i]);
    }
}

bool slow_frame_functions_write(const struct summary_slow_frame *frame, size_t most,
                                struct text *out)
{
    const struct summary_detail *detail = &frame->detail;
    const struct summary_frame_function *chain = detail->functions.items;
    size_t length = detail->functions.count > 0;
    while (length < detail->functions.count && chain[length].depth == length &&
           chain[length].total_ns > chain[0].total_ns / 2)
        length++;
    const char *callee = NULL;
    for (size_t i = length; i-- && most;) {
        const char *name = detail->names.items[chain[i].name];
        if (callee && strcmp(name, callee) == 0)
            continue;
        text_add(out, callee ? " < " : "");
        text_add_printable(out, name);
        callee = name;
        most--;
    }
    return length;
}
