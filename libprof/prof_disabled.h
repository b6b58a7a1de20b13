/* What prof.h means under -DPROF_DISABLE: no instruction, at any level of optimisation.
 * Arguments are checked and count as used, but are not evaluated. */
#ifndef PROF_DISABLED_H
#define PROF_DISABLED_H

#ifndef PROF_OWN_BUILD_
#pragma GCC system_header
#endif

#ifdef __cplusplus
#define PROF_NO_SCOPE_ static_cast<prof_scope *>(nullptr)
#else
#define PROF_NO_SCOPE_ ((prof_scope *)0)
#endif

/* The functions exist, for their types and for a program that takes an address, as in
 * atexit(prof_shutdown). The macros below keep them from being called. */
#define PROF_STUB_ static __inline__ __attribute__((always_inline, unused))
#define PROF_UNUSED_ __attribute__((unused))

/* clang-format off */
PROF_STUB_ void prof_frame(void) {}
PROF_STUB_ prof_scope *prof_lookup(const char *name PROF_UNUSED_) { return PROF_NO_SCOPE_; }
PROF_STUB_ void prof_begin(prof_scope *scope PROF_UNUSED_) {}
PROF_STUB_ void prof_begin_idle(prof_scope *scope PROF_UNUSED_) {}
PROF_STUB_ void prof_begin_request(prof_scope *scope PROF_UNUSED_) {}
PROF_STUB_ void prof_end(void) {}
static __inline__ __attribute__((unused, format(printf, 1, 2)))
void prof_note(const char *format PROF_UNUSED_, ...) {}
PROF_STUB_ void prof_fiber_enter(const void *id PROF_UNUSED_) {}
PROF_STUB_ void prof_fiber_leave(void) {}
PROF_STUB_ void prof_gauge(prof_scope *scope PROF_UNUSED_, double value PROF_UNUSED_) {}
PROF_STUB_ unsigned prof_depth(void) { return 0; }
PROF_STUB_ void prof_unwind(unsigned depth PROF_UNUSED_) {}
PROF_STUB_ void prof_tag(const char *key PROF_UNUSED_, const char *value PROF_UNUSED_) {}
PROF_STUB_ void prof_enable(bool enabled PROF_UNUSED_) {}
PROF_STUB_ void prof_report(FILE *stream PROF_UNUSED_) {}
PROF_STUB_ void prof_shutdown(void) {}
/* clang-format on */

#define PROF_NEVER_(call) (0 ? (void)(call) : (void)0)

#define prof_frame() PROF_NEVER_(prof_frame())
#define prof_lookup(...) (0 ? prof_lookup(__VA_ARGS__) : PROF_NO_SCOPE_)
#define prof_begin(...) PROF_NEVER_(prof_begin(__VA_ARGS__))
#define prof_begin_idle(...) PROF_NEVER_(prof_begin_idle(__VA_ARGS__))
#define prof_begin_request(...) PROF_NEVER_(prof_begin_request(__VA_ARGS__))
#define prof_note(...) PROF_NEVER_(prof_note(__VA_ARGS__))
#define prof_fiber_enter(...) PROF_NEVER_(prof_fiber_enter(__VA_ARGS__))
#define prof_fiber_leave() PROF_NEVER_(prof_fiber_leave())
#define prof_end() PROF_NEVER_(prof_end())
#define prof_gauge(...) PROF_NEVER_(prof_gauge(__VA_ARGS__))
#define prof_depth() (0 ? prof_depth() : 0U)
#define prof_unwind(...) PROF_NEVER_(prof_unwind(__VA_ARGS__))
#define prof_tag(...) PROF_NEVER_(prof_tag(__VA_ARGS__))
#define prof_enable(...) PROF_NEVER_(prof_enable(__VA_ARGS__))
#define prof_report(...) PROF_NEVER_(prof_report(__VA_ARGS__))
#define prof_shutdown() PROF_NEVER_(prof_shutdown())

/* A declaration, as it is when enabled, so that other declarations may follow it. */
#define PROF_SCOPE_(name, idle) PROF_DECLARE_(__COUNTER__, name)
#define PROF_FUNCTION_() PROF_SCOPE_(__func__, 0)
#define PROF_SCOPE_OF_(scope) PROF_SCOPE_((0 ? PROF_NO_SCOPE_ : (scope)) == PROF_NO_SCOPE_, 0)
#define PROF_REQUEST_(name) PROF_SCOPE_(name, 0)
#define PROF_REQUEST_OF_(scope) PROF_SCOPE_OF_(scope)
#define PROF_DECLARE_(number, name) PROF_DECLARE_AS_(number, name)
#define PROF_DECLARE_AS_(number, name)     \
    enum {                                 \
        prof_scope_##number = sizeof(name) \
    }

#define PROF_BEGIN_(name, idle) PROF_NEVER_(name)
#define PROF_END_() prof_end()
#define PROF_GAUGE_(name, value) (PROF_NEVER_(name), PROF_NEVER_((double)(value)))

#endif
