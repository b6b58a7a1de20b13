/* An array whose items are also found by key, through a map of their indexes. */
#pragma once

#include "protocol/containers/array.h"
#include "protocol/containers/map.h"

/* The item with this key; a zeroed one is added if there is none. Items may move. NULL when memory
 * runs out, which may leave a zeroed item that has no key. */
#define keyed_item(array, indexes, key)                                                   \
    __extension__({                                                                       \
        uint64_t key_ = (key);                                                            \
        const uint64_t *index_ = map_find((indexes), key_);                               \
        __auto_type item_ = index_ ? &(array)->items[*index_] : array_push(array);        \
        index_ || (item_ && map_put((indexes), key_, (array)->count - 1)) ? item_ : NULL; \
    })
