/* The project's growable array. A zeroed one is empty and ready for use. */
#pragma once

#include "protocol/containers/heap.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#define ARRAY(type)             \
    struct {                    \
        type *items;            \
        size_t count, capacity; \
    }

#define COUNT_OF(fixed_array) (sizeof(fixed_array) / sizeof((fixed_array)[0]))

/* NOLINTBEGIN(bugprone-macro-parentheses): `item` is a declarator */
#define ARRAY_FOR_EACH(item, array)                          \
    for (__typeof__(*(array)->items) *item = (array)->items; \
         item && item < (array)->items + (array)->count; item++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Sets the count; new items are zeroed. False, with nothing changed, when memory runs out. */
#define array_resize(array, new_count)                                                      \
    __extension__({                                                                         \
        __typeof__(array) resized_ = (array);                                               \
        size_t wanted_ = (new_count);                                                       \
        resized_->items = array_fit(resized_->items, &resized_->count, &resized_->capacity, \
                                    sizeof *resized_->items, wanted_);                      \
        resized_->count == wanted_ && (resized_->items || !wanted_);                        \
    })

/* Gives a zeroed array room for so many items, if there is memory. A large one that grew to that
 * size by doubling would touch three times the pages. */
#define array_reserve(array, room)                                          \
    __extension__({                                                         \
        (array)->items = heap_resize(NULL, (room), sizeof *(array)->items); \
        (array)->capacity = (array)->items ? (room) : 0;                    \
    })

/* Appends a zeroed item and returns it, or NULL when memory runs out. Items may move. */
#define array_push(array)                                                                       \
    __extension__({                                                                             \
        __typeof__(array) pushed_ = (array);                                                    \
        array_resize(pushed_, pushed_->count + 1) ? &pushed_->items[pushed_->count - 1] : NULL; \
    })

/* Appends a value. False when memory runs out. */
#define array_add(array, ...)                               \
    __extension__({                                         \
        __typeof__(*(array)->items) value_ = (__VA_ARGS__); \
        __auto_type added_ = array_push(array);             \
        added_ ? (*added_ = value_, true) : false;          \
    })

/* qsort may not be given the NULL of an empty array. */
#define array_sort(array, compare)                                                           \
    ((array)->count ? qsort((array)->items, (array)->count, sizeof *(array)->items, compare) \
                    : (void)0)

/* Sorts from the item `first` on, by insertion: for few items, where qsort may not call malloc. */
#define ARRAY_SORT_FEW(array, first, stands_before)                                     \
    for (size_t sorted_ = (first) + 1; sorted_ < (array)->count; sorted_++) {           \
        __typeof__(*(array)->items) *at_ = (array)->items + sorted_, next_ = *at_;      \
        for (; at_ > (array)->items + (first) && stands_before(&next_, at_ - 1); at_--) \
            *at_ = at_[-1];                                                             \
        *at_ = next_;                                                                   \
    }

#define array_free(array) (heap_free((array)->items), (void)memset((array), 0, sizeof *(array)))

/* The untyped part of array_resize: returns where the items now are. */
void *array_fit(void *items, size_t *count, size_t *capacity, size_t item_size, size_t wanted);
