/* The server's game: players roam a large map and drop items. All of it lives in the collected
 * heap, and nothing in it depends on when collections happen. */
#pragma once

#include "examples/server/gc.h"

enum {
    WORLD_MAX_DROPS = 2048,
};

struct world {
    struct gc_heap *heap;
    uint32_t tile_count;
    uint32_t tick;
    uint64_t dice;
    uint64_t checksum; /* of everything sent to the players */
    uint64_t drop_count;
    uint32_t drop_tiles[WORLD_MAX_DROPS]; /* a ring: each new drop removes the oldest */
};

/* Both end the program with a message when the heap is full. */
void world_load(struct world *world, struct gc_heap *heap, size_t map_bytes);
void world_tick(struct world *world);
