/* A stack of blocks that any thread may give to or take from, with no lock. A block is one word,
 * which the list owns while it has it, and must never be unmapped. A zeroed list is empty. */
#pragma once

#include "libprof/base/atomic.h"

#include <stdbool.h>

/* Above its address, the head counts the changes. So a thread that has read a head and its
 * successor cannot swap them in after others have taken both and given the first back. */
struct free_list {
    uint64_t head;
};

enum {
    FREE_LIST_ADDRESS_BITS = 48
};

static inline uint64_t *free_list_block(uint64_t head)
{
    return (uint64_t *)(head & ((1ULL << FREE_LIST_ADDRESS_BITS) - 1));
}

static inline uint64_t free_list_head_after(uint64_t head, const uint64_t *block)
{
    return ((head >> FREE_LIST_ADDRESS_BITS) + 1) << FREE_LIST_ADDRESS_BITS | (uintptr_t)block;
}

/* The latest that was given, or NULL. */
static inline uint64_t *free_list_take(struct free_list *list)
{
    uint64_t head = LOAD_ACQUIRE(list->head), *block;
    while (
        (block = free_list_block(head)) &&
        !COMPARE_SWAP(list->head, &head, free_list_head_after(head, free_list_block(LOAD(*block)))))
        continue;
    return block;
}

static inline void free_list_give(struct free_list *list, uint64_t *block)
{
    uint64_t head = LOAD(list->head);
    do
        STORE(*block, head);
    while (!COMPARE_SWAP(list->head, &head, free_list_head_after(head, block)));
}
