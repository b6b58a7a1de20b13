/* An array whose items are also found by key, through a map of their places. */
#pragma once

#include "protocol/containers/array.h"
#include "protocol/containers/map.h"
#include "viewer/base/or_die.h"

/* The item with this key; a zeroed one is added if there is none. Items may move. */
#define keyed_item(array, places, key)                                 \
    __extension__({                                                    \
        uint64_t key_ = (key);                                         \
        const uint64_t *place_ = map_find((places), key_);             \
        if (!place_)                                                   \
            or_die(map_put((places), key_, (array)->count));           \
        place_ ? &(array)->items[*place_] : or_die(array_push(array)); \
    })
