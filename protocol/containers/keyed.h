/* An array whose items are also found by key, through a map of their places. */
#pragma once

#include "protocol/containers/array.h"
#include "protocol/containers/map.h"

/* The item with this key; a zeroed one is added if there is none. Items may move. NULL when memory
 * runs out, which may leave a zeroed item that has no key. */
#define keyed_item(array, places, key)                                                   \
    __extension__({                                                                      \
        uint64_t key_ = (key);                                                           \
        const uint64_t *place_ = map_find((places), key_);                               \
        __auto_type item_ = place_ ? &(array)->items[*place_] : array_push(array);       \
        place_ || (item_ && map_put((places), key_, (array)->count - 1)) ? item_ : NULL; \
    })
