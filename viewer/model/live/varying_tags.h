/* The tags whose value changes all the time, so that the latest one says nothing. */
#pragma once

#include "viewer/model/live/playback.h"

/* Fills an empty map with the hash_text of each tag key of which several values are in use side by
 * side, as when it is set for each request. */
void varying_tags_find(struct map *keys, const struct playback *playback,
                       const struct process_view *process);
