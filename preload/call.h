/* A call that the program makes to wait or to present a frame, and how it is measured. */
#pragma once

#include "preload/base.h"

#define FOREVER UINT64_MAX

enum call_kind {
    CALL_SLEEP,
    CALL_POLL, /* or select */
    CALL_EPOLL,
    CALL_PRESENT,
};

struct call {
    enum call_kind kind;
    const char *name;
    const void *from;     /* the return address */
    uintptr_t stack;      /* the caller's stack pointer */
    uintptr_t object;     /* what it waits on, or the window that it presents */
    size_t descriptors;   /* of a poll */
    uint64_t timeout_ns;  /* or FOREVER */
    bool sets_mask;       /* of signals, while it waits */
    bool may_call_others; /* it is not the C library's */
    bool brought_events;  /* the caller's to set, before the end */

    /* call.c's own. */
    bool outermost, has_scope, is_turn;
    unsigned depth;
    struct wait_site *site;
};

/* Neither changes errno, or is a cancellation point. */
void call_begin(struct call *call);
void call_end(struct call *call);

/* Declares `call`, for the rest of the block, which a cancellation may leave too. It belongs in the
 * very function that the program has called. */
#define CALL(...)                                           \
    struct call call __attribute__((cleanup(call_end))) = { \
        __VA_ARGS__,                                        \
        .from = __builtin_return_address(0),                \
        .stack = (uintptr_t)__builtin_dwarf_cfa(),          \
    };                                                      \
    call_begin(&call)
