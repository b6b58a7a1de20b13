/* What prof.h means under -DPROF_DISABLE: no instruction, at any level of optimisation.
 * Arguments are checked and count as used, but are not evaluated. */
#ifndef PROF_DISABLED_H
#define PROF_DISABLED_H

#ifdef __cplusplus
#define PROF_USE_(value) static_cast<void>(sizeof(value))
#define PROF_NO_SCOPE_ static_cast<prof_scope *>(nullptr)
#else
#define PROF_USE_(value) ((void)sizeof(value))
#define PROF_NO_SCOPE_ ((prof_scope *)0)
#endif

/* A declaration, as it is when enabled, so that other declarations may follow it. */
#define PROF_SCOPE_(name, idle) PROF_DECLARE_(__COUNTER__, name)
#define PROF_DECLARE_(number, name) PROF_DECLARE_AS_(number, name)
#define PROF_DECLARE_AS_(number, name)     \
    enum {                                 \
        prof_scope_##number = sizeof(name) \
    }

#define PROF_BEGIN_(name, idle) PROF_USE_(name)
#define PROF_END_() PROF_USE_(0)
#define PROF_GAUGE_(name, value) (PROF_USE_(name), PROF_USE_((value) + 0))

#define prof_frame() PROF_USE_(0)
#define prof_lookup(name) (PROF_USE_(!(name)), PROF_NO_SCOPE_)
#define prof_begin(scope) PROF_USE_(!(scope))
#define prof_begin_idle(scope) PROF_USE_(!(scope))
#define prof_end() PROF_USE_(0)
#define prof_depth() 0U
#define prof_unwind(depth) PROF_USE_((depth) + 0)
#define prof_tag(key, value) (PROF_USE_(key), PROF_USE_(value))
#define prof_enable(enabled) PROF_USE_(!(enabled))
#define prof_report(stream) PROF_USE_(!(stream))
#define prof_shutdown() PROF_USE_(0)

#endif
