/* The one rule for whether a run is the restart of another, rather than concurrent with it. */
#pragma once

#include "viewer/base/datetime.h"
#include "viewer/model/fleet.h"

/* The rule itself, for two runs of one program in one place. A restart without a pause may overlap
 * the run before it, by a small part of each. */
bool restart_follows(struct period later, struct period earlier);

/* Whether `later` is a restart of `earlier`, as far as each has been heard. A run that still goes
 * on can seem to have been restarted until its next summary comes. */
bool restart_is_of(const struct process *later, const struct process *earlier);

/* Whether they ran together for most of each one's time. */
bool periods_are_side_by_side(struct period a, struct period b);
bool runs_are_side_by_side(const struct process *one, const struct process *other);
