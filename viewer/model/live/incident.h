/* Which slow frame the header shows. A bad one stays until it is old or has been looked at. */
#pragma once

#include "protocol/containers/map.h"
#include "viewer/model/live/process_view.h"

/* Sets the process's `notable` and `incident`. `seen` holds the ids of the frames looked at. */
void incident_find(struct process_view *process, const struct map *seen);

/* Marks a frame as seen, and with it the milder ones that its process has had so far. */
void incident_see(const struct process_view *process, const struct summary_slow_frame *frame,
                  struct map *seen);

/* Whether `process`'s notable frame matters more than that of `other`, which may be NULL. */
bool incident_outranks(const struct process_view *process, const struct process_view *other);

/* The same for a frame in every summary, and unlike those of other processes. */
uint64_t slow_frame_id(const struct process_view *process, const struct summary_slow_frame *frame);

/* How long before now it ended. */
double slow_frame_age_ms(const struct process_view *process,
                         const struct summary_slow_frame *frame);

/* A time to sort by, for those of several processes. Live ones go by when they were heard,
 * so that no sender's clock matters, and come after all recorded ones. */
double slow_frame_order_ms(const struct process_view *process,
                           const struct summary_slow_frame *frame);
