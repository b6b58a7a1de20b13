/* libprof: times the scopes of a running program, for profview to show.
 *
 * There is no init call: the first scope starts it. Every call is safe from any thread.
 * A name that starts with '/' is an absolute path; any other hangs under the innermost open scope.
 * A slash that is part of a name is written "\\/".
 * Compile with -DPROF_DISABLE to remove all of it, and link without the library. */
#ifndef PROF_H
#define PROF_H

#include <stdbool.h>
#include <stdio.h>

typedef struct prof_scope prof_scope;

#ifdef PROF_DISABLE
#include "prof_disabled.h"
#else
#include "prof_enabled.h"
#endif

/* Times the rest of the block. The name is a string literal. */
#define PROF_SCOPE(name) PROF_SCOPE_("" name "", 0U)

/* The same, named after the function: in C++, by its qualified name. */
#define PROF_FUNCTION() PROF_FUNCTION_()

/* The same for a handle from prof_lookup. */
#define PROF_SCOPE_OF(scope) PROF_SCOPE_OF_(scope)

/* A scope with nothing to do: vsync, epoll, an empty queue. Its time is not a frame's work. */
#define PROF_IDLE(name) PROF_SCOPE_("" name "", 1U)

/* A scope whose every call is a unit of its own, as a frame is: it has a rate and a latency, and is
 * kept with its cause if it is slow. */
#define PROF_REQUEST(name) PROF_REQUEST_("" name "")
#define PROF_REQUEST_OF(scope) PROF_REQUEST_OF_(scope)

/* Plain statements, for goto, switch, or an end in another function. */
#define PROF_BEGIN(name) PROF_BEGIN_("" name "", 0U)
#define PROF_BEGIN_IDLE(name) PROF_BEGIN_("" name "", 1U)
#define PROF_END() PROF_END_()

/* Shows a number beside the times. The name is a string literal. */
#define PROF_GAUGE(name, value) PROF_GAUGE_("" name "", value)

#ifndef PROF_DISABLE

/* One frame or tick of this thread ends here, and the next begins. */
PROF_API void prof_frame(void) PROF_NOTHROW_;

/* The handle for a name made at run time. The name is copied; the handle lasts for good. */
PROF_API prof_scope *prof_lookup(const char *name) PROF_NOTHROW_;
PROF_API void prof_begin(prof_scope *scope) PROF_NOTHROW_;
PROF_API void prof_begin_idle(prof_scope *scope) PROF_NOTHROW_;
PROF_API void prof_begin_request(prof_scope *scope) PROF_NOTHROW_;
PROF_API void prof_end(void) PROF_NOTHROW_;

/* PROF_GAUGE for a handle. */
PROF_API void prof_gauge(prof_scope *scope, double value) PROF_NOTHROW_;

/* Text for this frame or request, which is kept only if that turns out slow. */
PROF_API void prof_note(const char *format, ...) PROF_NOTHROW_
    __attribute__((format(printf, 1, 2)));

/* This thread now runs the fiber or coroutine that this pointer stands for; and now its own code
 * again. A fiber has its own open scopes, which gain no time while it is suspended. */
PROF_API void prof_fiber_enter(const void *id) PROF_NOTHROW_;
PROF_API void prof_fiber_leave(void) PROF_NOTHROW_;

/* How many scopes this thread or fiber has open. After a longjmp, prof_unwind ends those above
 * that. */
PROF_API unsigned prof_depth(void) PROF_NOTHROW_;
PROF_API void prof_unwind(unsigned depth) PROF_NOTHROW_;

/* Names the process's situation from now on, as in ("map", "desert"). NULL clears the key.
 * It holds for this thread's frame or request, whatever other threads set meanwhile. */
PROF_API void prof_tag(const char *key, const char *value) PROF_NOTHROW_;

/* Pauses or resumes measuring in every thread. Paused time is in no figure. */
PROF_API void prof_enable(bool enabled) PROF_NOTHROW_;

/* Writes the whole-run table as text. */
PROF_API void prof_report(FILE *stream);

/* Sends the last summary and stops for good. It runs by itself at exit. */
PROF_API void prof_shutdown(void);

#endif

#endif
