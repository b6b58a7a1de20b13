/* The library's own heap. glibc reserves 64 MB of address space for each thread that calls malloc,
 * and the program's malloc may be locked, or may have scopes in it.
 *
 * A small block's size is a power of two, and a freed one waits in a list for its size. A large
 * block is a mapping of its own. */
#include "libprof/base/heap.h"

#include "libprof/base/memory.h"

#include <pthread.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

enum {
    LARGEST_SMALL_BITS = 16,
    LARGEST_SMALL = 1 << LARGEST_SMALL_BITS,
};

/* What stands before the caller's bytes. */
struct block {
    size_t size; /* with this header */
    struct block *next_free;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct block *free_lists[LARGEST_SMALL_BITS + 1];
static struct arena arena = {.kept_from_children = true};

static unsigned bits_for(size_t size)
{
    return 64 - (unsigned)__builtin_clzl(size - 1);
}

static struct block *take_small(unsigned bits)
{
    pthread_mutex_lock(&lock);
    struct block *block = free_lists[bits];
    if (block)
        free_lists[bits] = block->next_free;
    pthread_mutex_unlock(&lock);
    return block ? block : arena_take(&arena, BUDGET_HEAP, (size_t)1 << bits);
}

static void *take(size_t bytes)
{
    size_t size = sizeof(struct block) + bytes;
    bool small = size <= LARGEST_SMALL;
    struct block *block = small ? take_small(bits_for(size)) : memory_map(size);
    if (!block)
        return NULL;
    if (!small)
        memory_keep_from_children(block, size);
    block->size = small ? (size_t)1 << bits_for(size) : size;
    return block + 1;
}

void *heap_resize(void *block, size_t count, size_t size)
{
    size_t bytes, room = block ? ((struct block *)block)[-1].size - sizeof(struct block) : 0;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX)
        return NULL;
    if (block && bytes <= room)
        return block;
    void *larger = take(bytes);
    if (larger && block) {
        memcpy(larger, block, room);
        heap_free(block);
    }
    return larger;
}

void *heap_zeroed(size_t count, size_t size)
{
    void *block = heap_resize(NULL, count, size);
    return block ? memset(block, 0, count * size) : NULL;
}

void heap_free(void *block)
{
    if (!block)
        return;
    struct block *header = (struct block *)block - 1;
    if (header->size > LARGEST_SMALL) {
        munmap(header, header->size);
        return;
    }
    struct block **list = &free_lists[bits_for(header->size)];
    pthread_mutex_lock(&lock);
    header->next_free = *list;
    *list = header;
    pthread_mutex_unlock(&lock);
}

void heap_after_fork(void)
{
    pthread_mutex_init(&lock, NULL);
    memset(free_lists, 0, sizeof free_lists);
    arena.chunk = NULL;
}
