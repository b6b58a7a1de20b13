/* Where the containers and summaries get their memory. In profview that is malloc (heap.c). libprof
 * links a heap of its own instead, to stay out of the program's. */
#pragma once

#include <stddef.h>

/* As calloc, reallocarray and free. */
void *heap_zeroed(size_t count, size_t size);
void *heap_resize(void *block, size_t count, size_t size);
void heap_free(void *block);
