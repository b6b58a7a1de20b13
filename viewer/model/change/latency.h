/* The rows for the time in which requests are suspended, which their work leaves out. */
#pragma once

#include "viewer/model/change/comparison.h"

/* Adds the scope's row, if it has one: "(latency)" for all requests, or "(latency) in PATH". */
void latency_compare(struct compared_program *program, const struct pooling *pooling,
                     const struct pooled_scope *scope, const struct machine *machine);
