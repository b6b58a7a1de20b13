/* What libprof's versions of Tracy's headers share. Nothing here is for programs to use by name.
 *
 * Without TRACY_ENABLE, the macros drop their arguments unread. With it and PROF_DISABLE, they are
 * checked but make no code, and Tracy's types and functions are still there. */
#ifndef PROF_TRACY_H
#define PROF_TRACY_H

#ifndef PROF_OWN_BUILD_
#pragma GCC system_header
#endif

#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/prctl.h>

#ifndef TracyFunction
#define TracyFunction __func__
#endif
#ifndef TracyFile
#define TracyFile __FILE__
#endif
#ifndef TracyLine
#define TracyLine __LINE__
#endif
#ifndef TracyConcat
#define TracyConcat(x, y) PROF_TRACY_PASTE_(x, y)
#endif
#define PROF_TRACY_PASTE_(x, y) x##y

#define PROF_TRACY_INLINE_ static __inline__ __attribute__((unused))

/* The kernel keeps 15 bytes. */
PROF_TRACY_INLINE_ void prof_tracy_thread_name_(const char *name)
{
    prctl(PR_SET_NAME, name);
}

#ifndef TRACY_ENABLE

#define PROF_TRACY_DO_(...)
#define PROF_TRACY_SKIP_(...)
#define PROF_TRACY_ON_ 0

#else

#include <prof.h>

/* Its arguments count as used, and are not evaluated. */
#ifdef __cplusplus
extern "C++" template <typename... Types> inline void prof_tracy_use_(int, const Types &...)
{
}
#else
PROF_TRACY_INLINE_ void prof_tracy_use_(int first, ...)
{
    (void)first;
}
#endif
#define PROF_TRACY_SKIP_(...) (0 ? prof_tracy_use_(0, __VA_ARGS__) : (void)0)

#ifdef PROF_DISABLE

#define PROF_TRACY_DO_(...) (0 ? (void)(__VA_ARGS__) : (void)0)
#define PROF_TRACY_ON_ 0
#define PROF_TRACY_SITE_(site, name)
#define PROF_TRACY_BEGIN_(site, name, active) (PROF_TRACY_SKIP_(name, active), 0U)
#define PROF_TRACY_BEGIN_FUNCTION_(active) (PROF_TRACY_SKIP_(active), 0U)
#define PROF_TRACY_CALL_(function, ...) PROF_TRACY_SKIP_(__VA_ARGS__)
#define PROF_TRACY_LOOKUP_(name, size) (PROF_TRACY_SKIP_(name, size), PROF_NO_SCOPE_)
#define PROF_TRACY_BEGIN_OF_(scope) (PROF_TRACY_SKIP_(scope), 0U)
#define PROF_TRACY_END_EDGE_ 0U
#define PROF_TRACY_BEGIN_EDGE_ 0U

#else

#define PROF_TRACY_DO_(...) __VA_ARGS__
#define PROF_TRACY_ON_ 1

/* Not PROF_SITE_, inside whose lambda a name such as __func__ would be the lambda's. */
#define PROF_TRACY_SITE_(site, name) \
    static struct prof_site site = {0, PROF_BLOCK_, __LINE__, name, __FILE__};
#define PROF_TRACY_BEGIN_(site, name, active) ((active) ? prof_zone_begin(&site) : 0U)
#define PROF_TRACY_BEGIN_FUNCTION_(active)                                                      \
    ((active) ? prof_site_begin(PROF_SITE_(__PRETTY_FUNCTION__, PROF_SIGNATURE_ | PROF_BLOCK_)) \
              : 0U)
#define PROF_TRACY_CALL_(function, ...) function(__VA_ARGS__)
#define PROF_TRACY_LOOKUP_(name, size) prof_zone_lookup(name, size)
#define PROF_TRACY_BEGIN_OF_(scope) prof_block_begin(scope)
#define PROF_TRACY_END_EDGE_ PROF_FRAME_END_
#define PROF_TRACY_BEGIN_EDGE_ PROF_FRAME_BEGIN_

#endif

/* By hand, since printf would take longer than all the rest of the note. */
PROF_TRACY_INLINE_ void prof_tracy_value_(uint64_t token, uint64_t value)
{
    char digits[20], *first = digits + sizeof digits;
    do
        *--first = (char)('0' + value % 10);
    while (value /= 10);
    PROF_TRACY_CALL_(prof_zone_text, token, first, (size_t)(digits + sizeof digits - first));
}

PROF_TRACY_INLINE_ void prof_tracy_message_(const char *text, size_t size)
{
    prof_note("%.*s", size < 1024 ? (int)size : 1024, text);
}

/* Inlined, since libprof tells loops apart by the place of the mark. */
PROF_TRACY_INLINE_ __attribute__((always_inline)) void prof_tracy_frame_(const char *name,
                                                                         unsigned edges)
{
    if (name)
        PROF_TRACY_CALL_(prof_frame_named, prof_lookup(name), edges);
    else
        prof_frame();
}

#endif

#define PROF_TRACY_BOTH_EDGES_ (PROF_TRACY_END_EDGE_ | PROF_TRACY_BEGIN_EDGE_)
#define PROF_TRACY_FRAME_(name, edges) PROF_TRACY_DO_(prof_tracy_frame_(name, edges))
#define PROF_TRACY_PLOT_(name, value) PROF_TRACY_DO_(prof_gauge(prof_lookup(name), (double)(value)))
#define PROF_TRACY_MESSAGE_(text, size, ...) \
    PROF_TRACY_DO_((PROF_TRACY_SKIP_(__VA_ARGS__), prof_tracy_message_(text, size)))

#endif
