/* Words that one thread writes while another reads. "The memory model" in docs/architecture.md says
 * who writes what, and which orderings pair up. */
#pragma once

#include <stdint.h>
#include <string.h>

/* For a reader that needs no more than some value that the word has held. */
#define LOAD(word) __atomic_load_n(&(word), __ATOMIC_RELAXED)
#define STORE(word, value) __atomic_store_n(&(word), (value), __ATOMIC_RELAXED)

/* For a word with one writer: no bus lock. */
#define OWNER_ADD(word, amount) STORE(word, LOAD(word) + (amount))
#define OWNER_RAISE(word, value) ((value) > (word) ? STORE(word, value) : (void)0)

/* Whoever acquires a value also sees all that was written before it was released. */
#define STORE_RELEASE(word, value) __atomic_store_n(&(word), (value), __ATOMIC_RELEASE)
#define LOAD_ACQUIRE(word) __atomic_load_n(&(word), __ATOMIC_ACQUIRE)

/* For a word with many writers. These also order everything around them. */
#define ATOMIC_ADD(word, amount) __atomic_add_fetch(&(word), (amount), __ATOMIC_SEQ_CST)
#define EXCHANGE(word, value) __atomic_exchange_n(&(word), (value), __ATOMIC_SEQ_CST)
#define COMPARE_SWAP(word, expected, value)                                            \
    __atomic_compare_exchange_n(&(word), (expected), (value), false, __ATOMIC_SEQ_CST, \
                                __ATOMIC_SEQ_CST)

/* Keeps the compiler from moving memory accesses across it: a signal handler may look. */
#define FENCE_SIGNAL() __atomic_signal_fence(__ATOMIC_SEQ_CST)

/* The two halves of a sequence lock: stores are not reordered across the first, nor loads across
 * the second. x86 never reorders either. In assembly, because ThreadSanitizer refuses C11's fences,
 * and its release fence orders loads too, at a cost. */
#if defined __aarch64__
#define FENCE_STORES() __asm__ volatile("dmb ishst" ::: "memory")
#define FENCE_LOADS() __asm__ volatile("dmb ishld" ::: "memory")
#elif defined __x86_64__
#define FENCE_STORES() FENCE_SIGNAL()
#define FENCE_LOADS() FENCE_SIGNAL()
#else
#error "libprof needs x86-64 or aarch64"
#endif

/* The default model may call malloc at a thread's first access, which no signal handler can. */
#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

#define RARELY(condition) __builtin_expect(!!(condition), 0)
#define USUALLY(condition) __builtin_expect(!!(condition), 1)
#define ALWAYS_INLINE static inline __attribute__((always_inline))

enum {
    CACHE_LINE = 64
};

/* Copies to and from words that lie under a sequence lock. The size is a multiple of 8. */
static inline void words_store(uint64_t *words, const void *from, size_t bytes)
{
    for (size_t i = 0; i < bytes / sizeof *words; i++) {
        uint64_t word;
        memcpy(&word, (const char *)from + i * sizeof word, sizeof word);
        STORE(words[i], word);
    }
}

static inline void words_load(void *to, const uint64_t *words, size_t bytes)
{
    for (size_t i = 0; i < bytes / sizeof *words; i++) {
        uint64_t word = LOAD(words[i]);
        memcpy((char *)to + i * sizeof word, &word, sizeof word);
    }
}
