/* How many requests are suspended in a scope, and since when. */
#include "libprof/measure/suspension.h"

#include <string.h>

#define MOST_COUNT ((1ULL << SUSPENDED_BITS) - 1)

static uint64_t ended_elsewhere[PATH_INDEXES]; /* words, by a path's index */
static bool any_ended_elsewhere;

void suspensions_after_fork(void)
{
    if (any_ended_elsewhere)
        memset(ended_elsewhere, 0, sizeof ended_elsewhere);
}

void suspension_end_elsewhere(const struct symbol *path, uint64_t since)
{
    STORE(any_ended_elsewhere, true);
    ATOMIC_ADD(ended_elsewhere[path->index], suspension_word(since));
}

/* Threads are read one after another, so an end may have been seen without its start. */
struct open_suspensions suspensions_open(const struct symbol *path, uint64_t words, uint64_t now)
{
    words -= LOAD(ended_elsewhere[path->index]);
    uint64_t count = words & MOST_COUNT, ages = count * suspension_word(now) - words;
    if (!count || count > MOST_COUNT / 2 || (int64_t)ages < 0)
        return (struct open_suspensions){0};
    return (struct open_suspensions){count, ages / count};
}
