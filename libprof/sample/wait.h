/* Puts into words what a blocked thread waits for. For the sampler's thread. */
#pragma once

#include "libprof/collect/samples.h"
#include "libprof/sample/task.h"

/* NULL if it is none that threads often wait in. */
const char *wait_call_name(const struct task_call *call);

/* Fills in the sample's target and holder, given its functions. That takes longer. */
void wait_describe(const struct task_call *call, struct sample *sample);
