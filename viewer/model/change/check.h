/* What follows from a compared scope: why it changed, and whether it passes a limit. */
#pragma once

#include "viewer/model/change/comparison.h"

/* Why it is slower or faster, such as "more calls" or "slower calls"; NULL if unknown. */
const char *compared_scope_cause(const struct compared_scope *scope);

enum check_result {
    CHECK_EXEMPT, /* it is idle, outside the frames, in a child, or on one side only */
    CHECK_PASSES,
    CHECK_UNSURE, /* it passes, but its noise could hide a failure */
    CHECK_FAILS,
};

/* A check that allows a scope to get slower by `percent`. */
enum check_result compared_scope_check(const struct compared_program *program,
                                       const struct compared_scope *scope, double percent);

/* Why a scope that is slower by more than `percent` does not fail; NULL for any other. */
const char *compared_scope_excuse(const struct compared_program *program,
                                  const struct compared_scope *scope, double percent);
