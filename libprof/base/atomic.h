/* Words that one thread writes while another reads. Where nothing else is said, the reader needs
 * no more than some value that the word has held. */
#pragma once

#define LOAD(word) __atomic_load_n(&(word), __ATOMIC_RELAXED)
#define STORE(word, value) __atomic_store_n(&(word), (value), __ATOMIC_RELAXED)

/* For a word with one writer: no bus lock. */
#define OWNER_ADD(word, amount) STORE(word, LOAD(word) + (amount))

/* Whoever acquires a value also sees all that was written before it was published. */
#define STORE_RELEASE(word, value) __atomic_store_n(&(word), (value), __ATOMIC_RELEASE)
#define LOAD_ACQUIRE(word) __atomic_load_n(&(word), __ATOMIC_ACQUIRE)

/* For a word with many writers. These also order everything around them. */
#define ATOMIC_ADD(word, amount) __atomic_add_fetch(&(word), (amount), __ATOMIC_SEQ_CST)
#define EXCHANGE(word, value) __atomic_exchange_n(&(word), (value), __ATOMIC_SEQ_CST)
#define COMPARE_SWAP(word, expected, value)                                            \
    __atomic_compare_exchange_n(&(word), (expected), (value), false, __ATOMIC_SEQ_CST, \
                                __ATOMIC_SEQ_CST)

/* The default model may call malloc at a thread's first access, which no signal handler can. */
#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

_Static_assert(sizeof(void *) == 8, "libprof needs a 64-bit machine");
