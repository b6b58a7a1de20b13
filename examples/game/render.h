/* Draws the game into memory. */
#pragma once

#include <stdint.h>

struct map {
    const char *name;
    uint8_t ground_shade;
    int particles; /* leaves, sand or snow in the air */
};

void render_frame(const struct map *map, uint64_t frame);

/* Of the last picture. */
uint32_t render_checksum(void);
