/* What all of this library uses. The names mean what they do in libprof/base/. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <time.h>

#define EXPORTED __attribute__((visibility("default")))
#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

#define MS 1000000ULL

#define LOAD(word) __atomic_load_n(&(word), __ATOMIC_RELAXED)
#define STORE(word, value) __atomic_store_n(&(word), (value), __ATOMIC_RELAXED)
#define LOAD_ACQUIRE(word) __atomic_load_n(&(word), __ATOMIC_ACQUIRE)
#define STORE_RELEASE(word, value) __atomic_store_n(&(word), (value), __ATOMIC_RELEASE)
#define COMPARE_SWAP(word, expected, value)                                            \
    __atomic_compare_exchange_n(&(word), (expected), (value), false, __ATOMIC_SEQ_CST, \
                                __ATOMIC_SEQ_CST)
#define FENCE_SIGNAL() __atomic_signal_fence(__ATOMIC_SEQ_CST)

static inline uint64_t clock_ns(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000 * MS + (uint64_t)now.tv_nsec;
}
