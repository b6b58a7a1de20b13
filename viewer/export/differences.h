/* A comparison as `diff` prints it. */
#pragma once

#include "viewer/model/change/comparison.h"

#include <stdio.h>

void differences_print(const comparison *programs, FILE *out);

/* Marks the scopes that got slower by more than `percent`, which is NaN for no limit. */
void differences_print_json(const comparison *programs, double percent, FILE *out);
