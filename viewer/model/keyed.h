/* An array whose items are also found by key, through a map of their places. */
#pragma once

#include "protocol/array.h"
#include "protocol/map.h"
#include "viewer/model/must.h"

/* The item with this key; a zeroed one is added if there is none. Items may move. */
#define keyed_item(array, places, key)                               \
    __extension__({                                                  \
        uint64_t key_ = (key);                                       \
        const uint64_t *place_ = map_find((places), key_);           \
        if (!place_)                                                 \
            must(map_put((places), key_, (array)->count));           \
        place_ ? &(array)->items[*place_] : must(array_push(array)); \
    })
