/* The project's growable array. */
#include "protocol/containers/array.h"

void *array_fit(void *items, size_t *count, size_t *capacity, size_t item_size, size_t wanted)
{
    if (wanted > *capacity) {
        size_t doubled = *capacity * 2;
        size_t grown = wanted > doubled ? wanted : doubled;
        void *moved = heap_resize(items, grown, item_size);
        if (!moved)
            return items;
        items = moved;
        *capacity = grown;
    }
    if (wanted > *count)
        memset((char *)items + *count * item_size, 0, (wanted - *count) * item_size);
    *count = wanted;
    return items;
}
