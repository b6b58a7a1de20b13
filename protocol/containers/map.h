/* The project's hash map, from a 64-bit key to a 64-bit value. A zeroed one is empty.
 * To key by text, use its hash_text: 64 bits tell a million names apart. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct map {
    struct map_slot *slots;
    size_t count, capacity;
};

/* The value's place, valid until the next map_put or map_remove; NULL if the key is absent. */
uint64_t *map_find(const struct map *map, uint64_t key);

/* 0 if the key is absent. */
static inline uint64_t map_get(const struct map *map, uint64_t key)
{
    const uint64_t *value = map_find(map, key);
    return value ? *value : 0;
}

/* Adds or replaces. False when memory runs out. */
bool map_put(struct map *map, uint64_t key, uint64_t value);

void map_remove(struct map *map, uint64_t key);
void map_free(struct map *map);

/* Spreads every bit of the input over the output, one to one. */
static inline uint64_t hash_mix(uint64_t bits)
{
    bits = (bits ^ bits >> 32) * 0xd6e8feb86659fd93;
    bits = (bits ^ bits >> 32) * 0xd6e8feb86659fd93;
    return bits ^ bits >> 32;
}

/* These extend `seed`, which is 0 or an earlier hash. */
uint64_t hash_bytes(uint64_t seed, const void *bytes, size_t length);
uint64_t hash_text(uint64_t seed, const char *text);
uint64_t hash_number(uint64_t seed, uint64_t number);
