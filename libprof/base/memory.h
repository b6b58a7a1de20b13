/* The library's memory. What scopes use comes straight from the kernel, never from malloc, so it
 * can be had in a signal handler or inside the program's own allocator. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* The first three come to 212 MB, which leaves 44 of the promised 256 for a summary and a report at
 * once. */
enum budget {
    BUDGET_NAMES,
    BUDGET_COUNTERS, /* all that is kept of each thread, and every histogram */
    BUDGET_AGGREGATE,
    BUDGET_HEAP, /* its small blocks, which are among those 44 */
    BUDGET_COUNT,
};

/* False, with nothing taken, if the budget does not have that much. */
bool budget_take(enum budget budget, size_t bytes);

/* For memory that cannot be done without. Later takers get less. */
void budget_overdraw(enum budget budget, size_t bytes);

void budget_return(enum budget budget, size_t bytes);

size_t budget_size(enum budget budget);
unsigned budget_percent_taken(enum budget budget);

/* The last of BUDGET_COUNTERS is kept for the overflow row, so that no time goes missing. */
static inline bool budget_only_reserve_left(void)
{
    return budget_percent_taken(BUDGET_COUNTERS) >= 95;
}

/* A fork child starts with these budgets whole: the pages that it inherits stay its parent's. */
void budget_after_fork(void);

/* Zeroed pages that cost nothing until they are touched, outside any budget. NULL on failure. */
void *memory_map(size_t bytes);

/* Pages that became resident one by one, as they fill, would look like a leak. Outside a guard,
 * memset will not do: see guard_set_inside. */
void memory_make_resident(void *zeros, size_t bytes);

/* Spares each fork the copying of these pages' table. The child must not touch them. */
void memory_keep_from_children(void *pages, size_t bytes);

/* Hands out zeroed memory, which is given back all at once. Any thread may allocate. Blocks
 * are aligned to 128 bytes as long as all their sizes are multiples of that, and otherwise to 16.
 */
struct arena {
    struct arena_chunk *chunk;
    bool kept_from_children;
};

void *arena_take(struct arena *arena, enum budget budget, size_t bytes);

void arena_free(struct arena *arena, enum budget budget);

/* Keeps its latest chunk of a usual size, zeroed again, so that a like user need map none. */
void arena_reset(struct arena *arena, enum budget budget);
