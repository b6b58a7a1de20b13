/* The heap of everything but libprof. */
#include "protocol/containers/heap.h"

#include <stdlib.h>

void *heap_zeroed(size_t count, size_t size)
{
    return calloc(count, size);
}

void *heap_resize(void *block, size_t count, size_t size)
{
    return reallocarray(block, count, size);
}

void heap_free(void *block)
{
    free(block);
}
