/* What prof.h's macros expand to. Nothing here is for programs to use by name.
 *
 * These functions, struct prof_site and its flags are the part of the ABI that the macros
 * compile into a program. tests/e2e/abi.sh pins them. */
#ifndef PROF_ENABLED_H
#define PROF_ENABLED_H

#include <stdint.h>

#ifndef PROF_OWN_BUILD_
#pragma GCC system_header
#endif

/* Without the PLT, a call touches one cache line less, and never meets the lazy resolver. */
#ifdef __clang__
#define PROF_EXPORT_ __attribute__((visibility("default")))
#else
#define PROF_EXPORT_ __attribute__((visibility("default"), noplt))
#endif

#ifdef __cplusplus
#define PROF_API extern "C" PROF_EXPORT_
#else
#define PROF_API extern PROF_EXPORT_
#endif

#define PROF_NOTHROW_ __attribute__((nothrow))

/* A site's flags. */
#define PROF_IDLE_ 1U
#define PROF_BLOCK_ 2U     /* it ends with its block, not by PROF_END */
#define PROF_SIGNATURE_ 4U /* its name is the __PRETTY_FUNCTION__ of the lambda below */
#define PROF_REQUEST_FLAG_ 8U

/* g++ makes a static variable in an inline function a unique symbol, which keeps a plugin from
 * being unloaded; unless its type is local to the file. A module cannot export such a function, so
 * there the type is hidden instead. */
#if defined __cplusplus && !defined __clang__
#ifdef __cpp_modules
struct __attribute__((visibility("hidden"))) prof_site;
#else
#define PROF_LOCAL_TYPE_
namespace
{
#endif
#endif

/* One use of a macro. */
struct prof_site {
    const void *symbol_; /* the library's; NULL at first */
    unsigned key;        /* the library's; the flags at first */
    unsigned line;
    const char *name, *file;
};

#ifdef PROF_LOCAL_TYPE_
}
#endif

/* The first four take a site or a handle, and return a token for prof_block_end: 0 if the scope is
 * not measured. */
PROF_API uint64_t prof_site_begin(void *) PROF_NOTHROW_;
PROF_API uint64_t prof_block_begin(prof_scope *) PROF_NOTHROW_;
PROF_API uint64_t prof_site_request(void *) PROF_NOTHROW_;
PROF_API uint64_t prof_block_request(prof_scope *) PROF_NOTHROW_;
PROF_API void prof_block_end(uint64_t) PROF_NOTHROW_;
PROF_API void prof_site_gauge(void *, double) PROF_NOTHROW_;

/* For Tracy's macros. A zone is a block scope in whose name a slash is only a slash. A name that it
 * gets later is a scope inside it, which ends with it. Its text is a note. */
PROF_API uint64_t prof_zone_begin(void *) PROF_NOTHROW_;
PROF_API prof_scope *prof_zone_lookup(const char *, size_t) PROF_NOTHROW_;
PROF_API void prof_zone_name(uint64_t, const char *, size_t) PROF_NOTHROW_;
PROF_API void prof_zone_text(uint64_t, const char *, size_t) PROF_NOTHROW_;
PROF_API void prof_zone_end(uint64_t) PROF_NOTHROW_;

/* Ends a frame, begins one, or both; unless the thread goes by prof_frame, or by another name. */
#define PROF_FRAME_END_ 1U
#define PROF_FRAME_BEGIN_ 2U
PROF_API void prof_frame_named(prof_scope *, unsigned) PROF_NOTHROW_;

/* For `profview run`. The first starts the library, without measuring the calling thread. The
 * second is prof_frame for a loop at this place, and true; but for NULL, or once the program has
 * marked a frame itself, it takes the thread out of that loop. */
#define PROF_NOTE_OWNER_ "libprof"
PROF_API void prof_start(void) PROF_NOTHROW_;
PROF_API bool prof_frame_guessed(const void *) PROF_NOTHROW_;

/* Also for it: ends sampling for good, for this reason, which must last. */
PROF_API void prof_stop_sampling(const char *) PROF_NOTHROW_;

/* A constexpr function may have scopes, which do nothing while the compiler evaluates it. */
#define PROF_AT_RUN_TIME_(call, otherwise) call
#define PROF_CONSTEXPR_
#if defined __cplusplus && defined __cpp_constexpr_dynamic_alloc /* C++20 */ && \
    defined __has_builtin
#if __has_builtin(__builtin_is_constant_evaluated)
#undef PROF_AT_RUN_TIME_
#undef PROF_CONSTEXPR_
#define PROF_AT_RUN_TIME_(call, otherwise) (__builtin_is_constant_evaluated() ? otherwise : call)
#define PROF_CONSTEXPR_ constexpr
#endif
#endif

#ifdef __cplusplus
/* The linker merges the static variables of inline functions by name. In a lambda, that name says
 * which use of a macro in the function it is. The parameter keeps these lambdas out of the
 * numbering of the program's own, which must not depend on PROF_DISABLE. */
#define PROF_SITE_(name, flags)                                                   \
    ([](prof_site *) __attribute__((no_instrument_function))->void * {            \
        static prof_site prof_site_ = {nullptr, flags, __LINE__, name, __FILE__}; \
        return &prof_site_;                                                       \
    }(nullptr))
#define PROF_FUNCTION_() PROF_SCOPE_(__PRETTY_FUNCTION__, PROF_SIGNATURE_)
#else
#define PROF_SITE_(name, flags)                                                    \
    __extension__({                                                                \
        static struct prof_site prof_site_ = {0, flags, __LINE__, name, __FILE__}; \
        &prof_site_;                                                               \
    })
#define PROF_FUNCTION_() PROF_SCOPE_(__func__, 0U)
#endif

/* The extra step expands __COUNTER__ before it is pasted. */
#define PROF_BLOCK_NAME_(number) PROF_PASTE_(prof_block_, number)
#define PROF_PASTE_(prefix, number) prefix##number

/* What follows is not always_inline, which cannot be done in a function with a target attribute. */
#ifdef __cplusplus
struct prof_block_ {
    uint64_t token_;

    PROF_CONSTEXPR_ __attribute__((visibility("hidden"), no_instrument_function)) ~prof_block_()
    {
        PROF_AT_RUN_TIME_(prof_block_end(token_), (void)0);
    }
};

#define PROF_UNTIL_BLOCK_END_(begin)          \
    prof_block_ PROF_BLOCK_NAME_(__COUNTER__) \
        __attribute__((unused)) = {PROF_AT_RUN_TIME_(begin, 0)}
#else
/* In C, a goto or a switch can pass a begin. Its end then finds junk, which is often the token of
 * some other scope. So a token is kept with a number added that depends on the line, and which the
 * asm keeps the compiler from cancelling. Without that number, its low byte is 0. */
struct prof_block_ {
    uint64_t salted_, salt_;
};

static __inline__ __attribute__((no_instrument_function, unused)) void
prof_leave_(struct prof_block_ *block_)
{
    prof_block_end(block_->salted_ - block_->salt_);
#ifndef __OPTIMIZE__
    block_->salted_ = 0; /* or the next pass would find it on the stack */
#endif
}

#define PROF_SALT_ (__LINE__ % 127U + 1)
#define PROF_SALTED_(begin)                           \
    __extension__({                                   \
        uint64_t prof_salted_ = (begin) + PROF_SALT_; \
        __asm__("" : "+r"(prof_salted_));             \
        prof_salted_;                                 \
    })
#define PROF_UNTIL_BLOCK_END_(begin)                 \
    struct prof_block_ PROF_BLOCK_NAME_(__COUNTER__) \
        __attribute__((cleanup(prof_leave_), unused)) = {PROF_SALTED_(begin), PROF_SALT_}
#endif

#define PROF_SCOPE_(name, flags) \
    PROF_UNTIL_BLOCK_END_(prof_site_begin(PROF_SITE_(name, (flags) | PROF_BLOCK_)))
#define PROF_SCOPE_OF_(scope) PROF_UNTIL_BLOCK_END_(prof_block_begin(scope))
#define PROF_REQUEST_(name) \
    PROF_UNTIL_BLOCK_END_(prof_site_request(PROF_SITE_(name, PROF_REQUEST_FLAG_ | PROF_BLOCK_)))
#define PROF_REQUEST_OF_(scope) PROF_UNTIL_BLOCK_END_(prof_block_request(scope))
#define PROF_BEGIN_(name, flags) \
    PROF_AT_RUN_TIME_((void)prof_site_begin(PROF_SITE_(name, flags)), (void)0)
#define PROF_END_() PROF_AT_RUN_TIME_(prof_end(), (void)0)
#define PROF_GAUGE_(name, value) \
    PROF_AT_RUN_TIME_(prof_site_gauge(PROF_SITE_(name, 0U), (double)(value)), (void)0)

#endif
