/* Tells a load that comes and goes by itself from work that frames wait for: it has done as much
 * before, while no frame was slow. The collector's lock must be held. */
#pragma once

#include "libprof/collect/suspect.h"

/* For every slow frame, before any that came after it is examined. It may be called again. */
void bystander_note_slow(const struct ended_frame *frame);

/* It reads the whole logs of the suspect's threads. */
bool suspect_is_bystander(const struct cause_search *search, const struct suspect *suspect);
