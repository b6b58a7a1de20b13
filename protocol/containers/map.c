/* The project's hash map: open addressing with linear probing, at most half full. */
#include "protocol/containers/map.h"

#include "protocol/containers/heap.h"

#include <string.h>

struct map_slot {
    uint64_t key, value;
    bool used;
};

static size_t home_of(const struct map *map, uint64_t key)
{
    return hash_mix(key) & (map->capacity - 1);
}

/* The slot that holds the key, or the free one where it belongs. */
static struct map_slot *slot_for(const struct map *map, uint64_t key)
{
    size_t at = home_of(map, key);
    while (map->slots[at].used && map->slots[at].key != key)
        at = (at + 1) & (map->capacity - 1);
    return &map->slots[at];
}

static bool grow(struct map *map)
{
    struct map grown = {.count = map->count, .capacity = map->capacity ? map->capacity * 2 : 16};
    grown.slots = heap_zeroed(grown.capacity, sizeof *grown.slots);
    if (!grown.slots)
        return false;
    for (size_t i = 0; i < map->capacity; i++)
        if (map->slots[i].used)
            *slot_for(&grown, map->slots[i].key) = map->slots[i];
    heap_free(map->slots);
    *map = grown;
    return true;
}

uint64_t *map_find(const struct map *map, uint64_t key)
{
    struct map_slot *slot = map->count ? slot_for(map, key) : NULL;
    return slot && slot->used ? &slot->value : NULL;
}

bool map_put(struct map *map, uint64_t key, uint64_t value)
{
    if (map->count >= map->capacity / 2 && !grow(map))
        return false;
    struct map_slot *slot = slot_for(map, key);
    map->count += !slot->used;
    *slot = (struct map_slot){key, value, true};
    return true;
}

void map_remove(struct map *map, uint64_t key)
{
    if (!map_find(map, key))
        return;
    struct map_slot *removed = slot_for(map, key);
    removed->used = false;
    map->count--;

    /* The run after the hole may have probed past it: place each of those again. */
    size_t mask = map->capacity - 1;
    for (size_t at = (size_t)(removed - map->slots + 1) & mask; map->slots[at].used;
         at = (at + 1) & mask) {
        struct map_slot moved = map->slots[at];
        map->slots[at].used = false;
        *slot_for(map, moved.key) = moved;
    }
}

void map_free(struct map *map)
{
    heap_free(map->slots);
    *map = (struct map){0};
}

uint64_t hash_number(uint64_t seed, uint64_t number)
{
    return hash_mix(hash_mix(seed + 1) ^ number);
}

uint64_t hash_bytes(uint64_t seed, const void *bytes, size_t length)
{
    const unsigned char *next = bytes;
    uint64_t hash = hash_number(seed, length);
    while (length) {
        uint64_t word = 0;
        size_t taken = length < sizeof word ? length : sizeof word;
        memcpy(&word, next, taken);
        hash = hash_mix(hash ^ word);
        next += taken;
        length -= taken;
    }
    return hash;
}

uint64_t hash_text(uint64_t seed, const char *text)
{
    return hash_bytes(seed, text, strlen(text));
}
