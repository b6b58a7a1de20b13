/* The library's memory: budgets, and arenas over pages from the kernel. */
#include "libprof/base/memory.h"

#include "libprof/base/atomic.h"

#include <errno.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

enum {
    ALIGNMENT = 16,
    FIRST_CHUNK_BYTES = 8 << 10,
    LARGEST_CHUNK_BYTES = 256 << 10,
    MOST_BYTES_AHEAD = 2 << 20,
};

_Static_assert(MOST_BYTES_AHEAD / 4096 < 4096, "or the count of pages would reach their address");

struct arena_chunk {
    struct arena_chunk *older;
    size_t size, used; /* both with this header; `used` passes `size` once it is full */
    _Alignas(2 * CACHE_LINE) char bytes[];
};

static const size_t allowed[BUDGET_COUNT] = {
    [BUDGET_NAMES] = 12000000,
    [BUDGET_COUNTERS] = 178000000,
    [BUDGET_AGGREGATE] = 22000000,
    [BUDGET_HEAP] = 44000000,
};
static size_t taken[BUDGET_COUNT];

bool budget_take(enum budget budget, size_t bytes)
{
    size_t before = LOAD(taken[budget]);
    while (before + bytes <= allowed[budget])
        if (COMPARE_SWAP(taken[budget], &before, before + bytes))
            return true;
    return false;
}

void budget_overdraw(enum budget budget, size_t bytes)
{
    ATOMIC_ADD(taken[budget], bytes);
}

void budget_return(enum budget budget, size_t bytes)
{
    size_t before = LOAD(taken[budget]);
    while (!COMPARE_SWAP(taken[budget], &before, before > bytes ? before - bytes : 0))
        continue;
}

size_t budget_size(enum budget budget)
{
    return allowed[budget];
}

unsigned budget_percent_taken(enum budget budget)
{
    return (unsigned)(100 * LOAD(taken[budget]) / allowed[budget]);
}

void budget_after_fork(void)
{
    taken[BUDGET_COUNTERS] = taken[BUDGET_AGGREGATE] = taken[BUDGET_HEAP] = 0;
}

void *memory_map(size_t bytes)
{
    int error = errno;
    void *pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    /* Neighbouring mappings merge, and one touch could then bring in a 2 MB page. */
    if (pages != MAP_FAILED)
        madvise(pages, bytes, MADV_NOHUGEPAGE);
    errno = error;
    return pages == MAP_FAILED ? NULL : pages;
}

void memory_make_resident(void *zeros, size_t bytes)
{
    enum {
        LEAST_PAGE = 4096
    };
    volatile char *start = zeros;
    for (size_t at = 0; at < bytes; at += LEAST_PAGE)
        start[at] = 0;
    start[bytes - 1] = 0;
}

void memory_keep_from_children(void *pages, size_t bytes)
{
    madvise(pages, bytes, MADV_DONTFORK);
}

/* Threads that map memory wait for each other, and for any that starts a thread. So pages are
 * mapped ahead, in proportion to those in use. */
static void *take_pages(enum budget budget, size_t bytes)
{
    static uintptr_t ahead; /* the address of the next, plus how many there are */
    size_t page = (size_t)getpagesize(), pages = (bytes + page - 1) / page;
    for (uintptr_t before = LOAD(ahead); before % page >= pages;)
        if (COMPARE_SWAP(ahead, &before, before + pages * page - pages))
            return (void *)(before - before % page);
    size_t more = MIN(LOAD(taken[budget]) / 2, MOST_BYTES_AHEAD) / page;
    char *fresh = memory_map((pages + more) * page);
    uintptr_t left = fresh ? EXCHANGE(ahead, (uintptr_t)fresh + pages * page + more) : 0;
    if (left % page)
        munmap((void *)(left - left % page), left % page * page);
    return fresh;
}

static struct arena_chunk *chunk_new(struct arena_chunk *older, enum budget budget, size_t bytes)
{
    size_t size = older ? older->size * 2 : FIRST_CHUNK_BYTES;
    size = size < LARGEST_CHUNK_BYTES ? size : LARGEST_CHUNK_BYTES;
    size = size > sizeof *older + bytes ? size : sizeof *older + bytes;
    if (!budget_take(budget, size))
        return NULL;
    struct arena_chunk *chunk = take_pages(budget, size);
    if (chunk)
        *chunk = (struct arena_chunk){older, size, sizeof *chunk};
    else
        budget_return(budget, size);
    return chunk;
}

static void chunk_free(struct arena_chunk *chunk, enum budget budget)
{
    budget_return(budget, chunk->size);
    munmap(chunk, chunk->size);
}

void *arena_take(struct arena *arena, enum budget budget, size_t bytes)
{
    bytes = (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    for (;;) {
        struct arena_chunk *chunk = LOAD_ACQUIRE(arena->chunk);
        size_t end = chunk ? ATOMIC_ADD(chunk->used, bytes) : 0;
        if (chunk && end <= chunk->size)
            return (char *)chunk + end - bytes;
        struct arena_chunk *fresh = chunk_new(chunk, budget, bytes);
        if (!fresh)
            return NULL;
        if (arena->kept_from_children)
            memory_keep_from_children(fresh, fresh->size);
        if (!COMPARE_SWAP(arena->chunk, &chunk, fresh))
            chunk_free(fresh, budget);
    }
}

void arena_reset(struct arena *arena, enum budget budget)
{
    struct arena_chunk *chunk = arena->chunk;
    if (!chunk)
        return;
    while (chunk->older && chunk->size > LARGEST_CHUNK_BYTES) {
        struct arena_chunk *older = chunk->older;
        chunk_free(chunk, budget);
        chunk = older;
    }
    arena_free(&(struct arena){.chunk = chunk->older}, budget);
    chunk->older = NULL;
    memset(chunk->bytes, 0, MIN(chunk->used, chunk->size) - sizeof *chunk);
    chunk->used = sizeof *chunk;
    arena->chunk = chunk;
}

void arena_free(struct arena *arena, enum budget budget)
{
    for (struct arena_chunk *chunk; (chunk = arena->chunk); chunk_free(chunk, budget))
        arena->chunk = chunk->older;
}
