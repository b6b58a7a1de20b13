/* The functions that a program calls as it runs. Each tries the fast path, if there is one, and
 * otherwise makes sure that the library has started, and takes the general path.
 *
 * What is rare is in functions of its own, reached by a jump, so that the usual case stays small.
 * A call that is timed for its cost goes through the same code as the others, not through a copy,
 * which would be cold. */
#include "libprof/lifecycle.h"
#include "libprof/measure/cost.h"
#include "libprof/measure/fast_path.h"
#include "libprof/measure/fiber.h"
#include "libprof/measure/frame.h"
#include "libprof/measure/gauge.h"
#include "libprof/measure/note.h"
#include "libprof/measure/resync.h"
#include "libprof/measure/tag.h"

#define OUT_OF_LINE __attribute__((noinline))

/* In the program, as long as the functions here reach each other by jumps. */
#define CALLER __builtin_return_address(0)

static OUT_OF_LINE uint64_t begin_site_otherwise(struct prof_site *site)
{
    uint64_t token = fast_begin(LOAD(site->key), true);
    if (token)
        return token;
    lifecycle_join(site);
    const struct symbol *symbol = site_resolve(site);
    return scope_note_code(scope_begin(&site->key, symbol, LOAD(site->key) & SITE_FLAGS), CALLER);
}

static OUT_OF_LINE uint64_t begin_site_timed(struct prof_site *site)
{
    uint64_t token = 0;
    COST_TIME(token = prof_site_begin(site), true);
    return scope_note_code(scope_restart(token), CALLER);
}

OUT_OF_LINE uint64_t prof_site_begin(void *site)
{
    uint32_t key = LOAD(((struct prof_site *)site)->key);
    if (RARELY(LOAD(resync_paused)))
        return key & PROF_BLOCK_ ? 0 : scope_skip(key);
    if (cost_is_due())
        return PASS_ON(begin_site_timed(site));
    uint64_t token = fast_begin(key, false);
    return token ? token : PASS_ON(begin_site_otherwise(site));
}

static const struct symbol *site_of(const prof_scope *scope)
{
    return scope ? (const struct symbol *)scope : site_lookup(NULL);
}

static OUT_OF_LINE uint64_t begin_handle_otherwise(prof_scope *scope, unsigned flags)
{
    const struct symbol *site = site_of(scope);
    uint64_t token = fast_begin(site_key(site, flags), true);
    if (token)
        return token;
    lifecycle_join(site);
    return scope_note_code(scope_begin(&site->index, site, flags), CALLER);
}

static uint64_t begin_handle(prof_scope *scope, unsigned flags);

static OUT_OF_LINE uint64_t begin_handle_timed(prof_scope *scope, unsigned flags)
{
    uint64_t token = 0;
    COST_TIME(token = begin_handle(scope, flags), true);
    return scope_note_code(scope_restart(token), CALLER);
}

static OUT_OF_LINE uint64_t begin_handle(prof_scope *scope, unsigned flags)
{
    if (cost_is_due())
        return begin_handle_timed(scope, flags);
    uint64_t token = scope ? fast_begin(site_key(site_of(scope), flags), false) : 0;
    return token ? token : begin_handle_otherwise(scope, flags);
}

uint64_t prof_block_begin(prof_scope *scope)
{
    return PASS_ON(begin_handle(scope, PROF_BLOCK_));
}

void prof_begin(prof_scope *scope)
{
    PASS_ON(begin_handle(scope, 0));
}

void prof_begin_idle(prof_scope *scope)
{
    PASS_ON(begin_handle(scope, PROF_IDLE_));
}

uint64_t prof_site_request(void *site)
{
    return scope_note_code(scope_start_request(prof_site_begin(site)), CALLER);
}

uint64_t prof_block_request(prof_scope *scope)
{
    return scope_note_code(
        scope_start_request(begin_handle(scope, PROF_BLOCK_ | PROF_REQUEST_FLAG_)), CALLER);
}

void prof_begin_request(prof_scope *scope)
{
    scope_note_code(scope_start_request(begin_handle(scope, PROF_REQUEST_FLAG_)), CALLER);
}

void prof_block_end(uint64_t token)
{
    if (!token)
        return;
    struct thread *thread = thread_self;
    uint64_t top = thread ? thread->top : 0;
    if (RARELY(!thread || top + thread->token_bias != token || top > LOAD(thread->limit)))
        scope_end_block(token);
    else
        fast_end(thread, top);
}

/* The root and the placeholder count as blocks, so they are left to the general path. */
void prof_end(void)
{
    struct thread *thread = thread_self;
    uint64_t top = thread ? thread->top : 0;
    if (RARELY(scope_skipped))
        scope_skipped--;
    else if (RARELY(!thread || top > LOAD(thread->limit) || top == thread->fiber.floor ||
                    context_flags(thread->stack[token_depth(top)].context) & PROF_BLOCK_))
        scope_end_statement();
    else
        fast_end(thread, top);
}

/* For the calls that are made in another file, and need not be as lean as a scope. */
#define TIME_IF_DUE(call)           \
    do {                            \
        if (cost_is_due()) {        \
            COST_TIME(call, false); \
        } else {                    \
            (call);                 \
        }                           \
    } while (0)

prof_scope *prof_lookup(const char *name)
{
    const struct symbol *site = NULL;
    TIME_IF_DUE(site = site_lookup(name));
    return (prof_scope *)site;
}

void prof_gauge(prof_scope *scope, double value)
{
    TIME_IF_DUE(gauge_set(site_of(scope), value));
}

void prof_site_gauge(void *site, double value)
{
    TIME_IF_DUE(gauge_set(site_resolve(site), value));
}

void prof_tag(const char *key, const char *value)
{
    bool in_request = thread_self && thread_self->run.request;
    TIME_IF_DUE(tag_change(key ? key : "", value, in_request));
}

/* It times itself: see frame.c. */
void prof_frame(void)
{
    lifecycle_join_to_mark();
    frame_mark(CALLER);
}

void prof_note(const char *format, ...)
{
    lifecycle_join(CALLER);
    if (!format || LOAD(resync_paused))
        return;
    va_list arguments;
    va_start(arguments, format);
    TIME_IF_DUE(note_add(format, arguments));
    va_end(arguments);
}

void prof_fiber_enter(const void *id)
{
    if (!thread_self || thread_self->run.sharing.is_shared)
        lifecycle_join_alone(true);
    TIME_IF_DUE(fiber_switch(id));
}

void prof_fiber_leave(void)
{
    TIME_IF_DUE(fiber_switch(NULL));
}

unsigned prof_depth(void)
{
    return scope_depth();
}

void prof_unwind(unsigned depth)
{
    scope_unwind(depth);
}
