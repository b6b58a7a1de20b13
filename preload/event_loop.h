/* Finds the wait of a thread's event loop among all its calls of poll, select and epoll_wait. */
#pragma once

#include "preload/call.h"

/* One function may wait for the loop and for its handlers too, so the stack is part of a site. */
struct wait_site {
    enum call_kind kind;
    const void *from;
    uintptr_t stack, object;
    size_t descriptors;
    uint64_t first_ns, last_ns, waited_ns, longest_timeout_ns;
    uint64_t calls, calls_in_turn;
    uint64_t turn; /* the one that `calls_in_turn` is of */
};

/* A zeroed one has seen no call. */
struct event_loop {
    struct wait_site sites[6];
    struct wait_site *chosen;
    const void *place;
    uint64_t turns, next_try_ns;
};

/* If this call is the loop's wait, returns what stands for the loop: the same on all threads of a
 * pool. Otherwise NULL. If it sets the call's site, event_loop_end_wait is to follow. */
const void *event_loop_begin_wait(struct event_loop *loop, struct call *call);
void event_loop_end_wait(struct wait_site *site);
