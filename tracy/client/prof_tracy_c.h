/* The types and functions behind Tracy's C macros, as far as programs use them directly. */
#ifndef PROF_TRACY_C_FUNCTIONS_H
#define PROF_TRACY_C_FUNCTIONS_H

#ifndef PROF_OWN_BUILD_
#pragma GCC system_header
#endif

#include "../prof_tracy.h"

PROF_TRACY_INLINE_ void ___tracy_set_thread_name(const char *name)
{
    prof_tracy_thread_name_(name);
}

#ifndef TRACY_ENABLE

typedef const void *TracyCZoneCtx;
typedef const void *TracyCLockCtx;

#else

struct ___tracy_source_location_data {
    const char *name, *function, *file;
    uint32_t line, color;
};

typedef struct ___tracy_c_zone_context {
    uint64_t id; /* the scope's token */
    int32_t active;
} TracyCZoneCtx;

typedef struct __tracy_lockable_context_data *TracyCLockCtx;

PROF_TRACY_INLINE_ TracyCZoneCtx prof_tracy_context_(uint64_t token)
{
    TracyCZoneCtx zone = {token, token != 0};
    return zone;
}

/* A location that is made at run time is a handle. */
PROF_TRACY_INLINE_ uint64_t ___tracy_alloc_srcloc_name(uint32_t line, const char *file,
                                                       size_t file_size, const char *function,
                                                       size_t function_size, const char *name,
                                                       size_t name_size, uint32_t color)
{
    PROF_TRACY_SKIP_(line, file, file_size, color);
    return (uintptr_t)PROF_TRACY_LOOKUP_(name_size ? name : function,
                                         name_size ? name_size : function_size);
}

PROF_TRACY_INLINE_ uint64_t ___tracy_alloc_srcloc(uint32_t line, const char *file, size_t file_size,
                                                  const char *function, size_t function_size,
                                                  uint32_t color)
{
    return ___tracy_alloc_srcloc_name(line, file, file_size, function, function_size, NULL, 0,
                                      color);
}

PROF_TRACY_INLINE_ TracyCZoneCtx ___tracy_emit_zone_begin_alloc(uint64_t location, int32_t active)
{
    return prof_tracy_context_(active ? PROF_TRACY_BEGIN_OF_((prof_scope *)location) : 0);
}

PROF_TRACY_INLINE_ TracyCZoneCtx
___tracy_emit_zone_begin(const struct ___tracy_source_location_data *location, int32_t active)
{
    const char *name = location->name ? location->name : location->function;
    return prof_tracy_context_(active ? PROF_TRACY_BEGIN_OF_(PROF_TRACY_LOOKUP_(name, SIZE_MAX))
                                      : 0);
}

PROF_TRACY_INLINE_ void ___tracy_emit_zone_end(TracyCZoneCtx zone)
{
    PROF_TRACY_CALL_(prof_zone_end, zone.id);
}

PROF_TRACY_INLINE_ void ___tracy_emit_zone_text(TracyCZoneCtx zone, const char *text, size_t size)
{
    PROF_TRACY_CALL_(prof_zone_text, zone.id, text, size);
}

PROF_TRACY_INLINE_ void ___tracy_emit_zone_name(TracyCZoneCtx zone, const char *text, size_t size)
{
    PROF_TRACY_CALL_(prof_zone_name, zone.id, text, size);
}

PROF_TRACY_INLINE_ void ___tracy_emit_zone_value(TracyCZoneCtx zone, uint64_t value)
{
    prof_tracy_value_(zone.id, value);
}

PROF_TRACY_INLINE_ int32_t ___tracy_before_lock_lockable_ctx(TracyCLockCtx lock)
{
    (void)lock;
    return 0;
}

#define ___tracy_emit_zone_begin_callstack(location, depth, active) \
    (PROF_TRACY_SKIP_(depth), ___tracy_emit_zone_begin(location, active))
#define ___tracy_emit_zone_begin_alloc_callstack(location, depth, active) \
    (PROF_TRACY_SKIP_(depth), ___tracy_emit_zone_begin_alloc(location, active))
#define ___tracy_emit_zone_color(zone, color) PROF_TRACY_SKIP_(zone, color)

#define ___tracy_emit_frame_mark(name) PROF_TRACY_FRAME_(name, PROF_TRACY_BOTH_EDGES_)
#define ___tracy_emit_frame_mark_start(name) PROF_TRACY_FRAME_(name, PROF_TRACY_BEGIN_EDGE_)
#define ___tracy_emit_frame_mark_end(name) PROF_TRACY_FRAME_(name, PROF_TRACY_END_EDGE_)
#define ___tracy_emit_plot(name, value) PROF_TRACY_PLOT_(name, value)
#define ___tracy_emit_plot_float(name, value) PROF_TRACY_PLOT_(name, (float)(value))
#define ___tracy_emit_plot_int(name, value) PROF_TRACY_PLOT_(name, (int64_t)(value))
#define ___tracy_emit_message(text, size, depth) PROF_TRACY_MESSAGE_(text, size, depth)
#define ___tracy_emit_messageL(text, depth) PROF_TRACY_MESSAGE_(text, SIZE_MAX, depth)

/* libprof starts and ends by itself. */
#define ___tracy_startup_profiler() ((void)0)
#define ___tracy_shutdown_profiler() ((void)0)
#define ___tracy_profiler_started() PROF_TRACY_ON_
#define ___tracy_connected() PROF_TRACY_ON_

#endif

#endif
