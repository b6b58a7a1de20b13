/* The fast path behind prof.h's macros. Nothing here is for programs to use by name.
 *
 * It handles the usual case: a scope entered from where it has been entered before, which lasts
 * no longer and no shorter than it has before. Anything else goes to the library, which does the
 * same work in general form (scope.c). These layouts are part of the library's ABI. */
#ifndef PROF_INLINE_H
#define PROF_INLINE_H

#include <stdint.h>

#ifndef PROF_OWN_BUILD_
#pragma GCC system_header
#endif

#ifdef __cplusplus
#define PROF_API extern "C" __attribute__((visibility("default")))
#else
#define PROF_API extern __attribute__((visibility("default")))
#endif

enum {
    PROF_IDLE_ = 1,  /* flags of a site */
    PROF_BLOCK_ = 2, /* it ends with its block, not by PROF_END */
    PROF_CACHE_SLOTS_ = 2048
};

/* One use of a macro. The library fills in `key` and `scope` at the first. */
struct prof_site {
    uint64_t key;
    const void *scope;
    const char *name, *file;
    unsigned line, serial, flags;
};

/* A scope as reached through one chain of open scopes, on one thread. Times are in ticks. */
struct prof_context {
    uint64_t gate; /* the caller's key plus the site's, while the cache may hand this one out */
    uint64_t key;
    uint64_t self, floor, sum, range, count; /* scaled durations seen: floor to floor + range */
    uintptr_t histogram;                     /* where its bucket 0 would be */
    unsigned char *card;                     /* tells the collector that these have changed */
    unsigned flags;
};

struct prof_open {
    struct prof_context *context;
    uint64_t start;
};

/* Only its own thread writes this, except that another may zero `limit` and `scale`, which sends
 * the next begin or end to the library. */
struct prof_thread {
    struct prof_open *top; /* with its highest byte set during an update */
    struct prof_open *limit;
    uint64_t last;    /* when a scope last began or ended */
    uint64_t max_gap; /* after a longer silence, the library checks that the clock has not jumped */
    uint64_t scale;   /* from ticks to 1/4096 ns */
    uint64_t ended_at; /* when the end that is being handed to the library came, or 0 */
    struct prof_context *cache[PROF_CACHE_SLOTS_];
};

PROF_API __thread struct prof_thread *prof_this_thread __attribute__((tls_model("initial-exec")));
PROF_API int prof_paused;

/* The innermost PROF_BEGINs that were not measured and have no place on the stack. While there are
 * any, the fast path is shut or the thread is in an update, so that no scope begins unseen. */
PROF_API __thread unsigned prof_skipped __attribute__((tls_model("initial-exec")));

/* A scope is known by its place on the stack, which is 0 if it is not measured. */
PROF_API uintptr_t prof_slow_begin(struct prof_site *site);
PROF_API void prof_slow_end(uintptr_t place);
PROF_API void prof_set_gauge(struct prof_site *site, double value);

#define PROF_INLINE_ \
    static __inline__ __attribute__((always_inline, no_instrument_function, unused))
#define PROF_RARELY_(condition) __builtin_expect(!!(condition), 0)

/* Keeps the compiler from moving memory accesses across it: a signal handler may look. */
#define PROF_BARRIER_() __atomic_signal_fence(__ATOMIC_SEQ_CST)

#if defined PROF_FAKE_COUNTER_
uint64_t PROF_FAKE_COUNTER_(void);
#define prof_counter_ PROF_FAKE_COUNTER_
#elif defined __x86_64__
#define prof_counter_ __builtin_ia32_rdtsc
#elif defined __aarch64__
PROF_INLINE_ uint64_t prof_counter_(void)
{
    uint64_t ticks;
    __asm__ __volatile__("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
}
#endif

/* The collector reads these words while their thread writes them. They are aligned, so it sees
 * old or new, and plain accesses make far better code than relaxed atomics do. ThreadSanitizer
 * would object, so under it everything goes through the library, which uses atomics. */
#if defined __has_feature
#if __has_feature(thread_sanitizer)
#define PROF_NO_FAST_PATH_
#endif
#endif
#if defined __SANITIZE_THREAD__ || !(defined __x86_64__ || defined __AARCH64EL__)
#define PROF_NO_FAST_PATH_
#endif

#ifdef PROF_NO_FAST_PATH_
#define prof_try_begin_(key, place) ((void)(key), (void)(place), 0)
#define prof_try_end_(place) ((void)(place), 0)
#else

/* For the builtin, gcc widens the result with an instruction more. */
PROF_INLINE_ uint64_t prof_top_bit_(uint64_t value)
{
#if defined __x86_64__ && !defined __clang__ && !defined __LZCNT__
    uint64_t bit;
    __asm__("bsr{q %1, %0| %0, %1}" : "=r"(bit) : "r"(value) : "cc");
    return bit;
#else
    return 63 ^ (uint64_t)__builtin_clzll(value);
#endif
}

PROF_INLINE_ struct prof_thread *prof_thread_(void)
{
#ifdef __aarch64__
    /* Compilers would reuse the thread pointer after a coroutine has moved to another thread. */
    struct prof_thread *thread;
    uintptr_t base;
    __asm__ __volatile__("mrs %1, tpidr_el0\n\t"
                         "adrp %0, :gottprel:prof_this_thread\n\t"
                         "ldr %0, [%0, #:gottprel_lo12:prof_this_thread]\n\t"
                         "ldr %0, [%1, %0]"
                         : "=&r"(thread), "=&r"(base)::"memory");
    return thread;
#else
    PROF_BARRIER_();
    return prof_this_thread;
#endif
}

/* Until `top` is stored again, a scope in a signal handler stays out. */
PROF_INLINE_ void prof_hold_(struct prof_thread *thread)
{
    ((unsigned char *)&thread->top)[7] = 0xff;
    PROF_BARRIER_();
}

PROF_INLINE_ void prof_release_(struct prof_thread *thread, struct prof_open *top)
{
    __atomic_store_n(&thread->top, top,
                     __ATOMIC_RELEASE); /* for the collector's look at the stack */
}

PROF_INLINE_ int prof_try_begin_(const uint64_t *site_key, uintptr_t *place)
{
    struct prof_thread *thread = prof_thread_();
    struct prof_open *top = thread->top;
    struct prof_context *caller, *context;
    uint64_t key, now, gap;
    if (PROF_RARELY_((uintptr_t)top >= (uintptr_t)thread->limit))
        return 0;
    prof_hold_(thread);
    caller = top->context;
    key = caller->key + *site_key;
    context = thread->cache[key % PROF_CACHE_SLOTS_];
    if (PROF_RARELY_(context->gate != key))
        goto unusual;
    now = prof_counter_();
    gap = now - thread->last;
    if (PROF_RARELY_(gap >= thread->max_gap))
        goto unusual;
    caller->self += gap;
    thread->last = now;
    top++;
    top->context = context;
    PROF_BARRIER_(); /* or gcc pairs the two stores in a vector, which costs more */
    top->start = now;
    prof_release_(thread, top);
    *place = (uintptr_t)top;
    if (!*place)
        __builtin_unreachable();
    return 1;
unusual:
    prof_release_(thread, top);
    return 0;
}

/* A place of 0 asks for the innermost scope, if that is one for PROF_END. */
PROF_INLINE_ int prof_try_end_(uintptr_t place)
{
    struct prof_thread *thread = prof_thread_();
    struct prof_open *top = thread->top;
    struct prof_context *context;
    uint64_t now, duration, scaled, octave;
    if (place ? PROF_RARELY_((uintptr_t)top != place)
              : PROF_RARELY_((intptr_t)top < 0 || top->context->flags & PROF_BLOCK_))
        return 0;
    prof_hold_(thread);
    now = prof_counter_();
    context = top->context;
    duration = now - top->start;
    scaled = duration * thread->scale;
    if (PROF_RARELY_(scaled - context->floor >= context->range)) {
        thread->ended_at = now;
        prof_release_(thread, top);
        return 0;
    }
    context->self += now - thread->last;
    thread->last = now;
    context->sum += duration;
    context->count++;
    octave = prof_top_bit_(scaled);
    ++((uint64_t *)context->histogram)[(scaled >> (octave - 3)) + 8 * octave];
    __atomic_store_n(context->card, 1, __ATOMIC_RELEASE); /* pairs with the collector's exchange */
    prof_release_(thread, top - 1);
    return 1;
}
#endif

PROF_INLINE_ uintptr_t prof_begin_site_(struct prof_site *site, unsigned flags)
{
    uintptr_t place = 0;
    if (prof_try_begin_(&site->key, &place))
        return place;
    if (!__builtin_expect(__atomic_load_n(&prof_paused, __ATOMIC_RELAXED), 1))
        return prof_slow_begin(site);
    if (flags & PROF_BLOCK_)
        return 0;
    /* A paused PROF_BEGIN is still noted, so that its PROF_END ends nothing else. */
    if (PROF_RARELY_(__atomic_load_n(&prof_this_thread->limit, __ATOMIC_RELAXED)))
        return prof_slow_begin(site);
    prof_skipped++;
    return 0;
}

/* The token is the place negated. A goto past the begin leaves junk in it, and junk is far likelier
 * to be a pointer as it is. */
PROF_INLINE_ void prof_end_block_(uintptr_t *token)
{
    uintptr_t place = -*token;
    *token = 0;
    if (place && !prof_try_end_(place))
        prof_slow_end(place);
}

PROF_INLINE_ void prof_end_statement_(void)
{
    if (PROF_RARELY_(prof_skipped))
        prof_skipped--;
    else if (!prof_try_end_(0))
        prof_slow_end(0);
}

#define PROF_SITE_(n, name, flags) \
    static struct prof_site prof_site_##n = {0, 0, name, __FILE__, __LINE__, n, flags}

#define PROF_BLOCK_AS_(n, name, flags)                                           \
    PROF_SITE_(n, name, flags);                                                  \
    uintptr_t prof_token_##n __attribute__((cleanup(prof_end_block_), unused)) = \
        -prof_begin_site_(&prof_site_##n, flags)

#define PROF_BEGIN_AS_(n, name, flags)           \
    do {                                         \
        PROF_SITE_(n, name, flags);              \
        prof_begin_site_(&prof_site_##n, flags); \
    } while (0)

#define PROF_GAUGE_AS_(n, name, value)                   \
    do {                                                 \
        PROF_SITE_(n, name, 0);                          \
        prof_set_gauge(&prof_site_##n, (double)(value)); \
    } while (0)

/* The extra step expands __COUNTER__ before it is pasted. */
#define PROF_NUMBERED_(macro, n, name, more) macro(n, name, more)
#define PROF_SCOPE_(name, idle) \
    PROF_NUMBERED_(PROF_BLOCK_AS_, __COUNTER__, name, (idle) | PROF_BLOCK_)
#define PROF_BEGIN_(name, idle) PROF_NUMBERED_(PROF_BEGIN_AS_, __COUNTER__, name, idle)
#define PROF_GAUGE_(name, value) PROF_NUMBERED_(PROF_GAUGE_AS_, __COUNTER__, name, (value))
#define PROF_END_() prof_end_statement_()

#endif
