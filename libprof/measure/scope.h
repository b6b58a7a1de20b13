/* Beginning and ending scopes in the general case. */
#pragma once

#include "libprof/measure/thread.h"

/* Holds the calling thread for an event that is measured, starting whatever has not been started.
 * NULL if it is not to be measured, or cannot be. */
struct prof_open *scope_hold(void);

/* Ends all that the calling thread has open, as it ends itself. */
void scope_end_all(void);
