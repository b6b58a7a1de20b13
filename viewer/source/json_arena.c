/* An arena for cJSON while a summary is decoded. */
#include "viewer/source/json_arena.h"

#include <cJSON.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

/* Enough for some 15,000 scopes, and only the pages that are used take memory. The rest of a larger
 * tree comes from malloc. */
static uint64_t words[4 << 20];
static size_t words_used;
static _Thread_local bool in_use;

static void *allocate(size_t size)
{
    if (!in_use || size >= sizeof words - words_used * sizeof *words)
        return malloc(size);
    void *memory = &words[words_used];
    words_used += size / sizeof *words + 1;
    return memory;
}

static void release(void *memory)
{
    if ((uintptr_t)memory - (uintptr_t)words >= sizeof words)
        free(memory);
}

static void install_hooks(void)
{
    cJSON_InitHooks(&(cJSON_Hooks){allocate, release});
}

void json_arena_begin(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, install_hooks);
    words_used = 0;
    in_use = true;
}

void json_arena_end(void)
{
    in_use = false;
}
