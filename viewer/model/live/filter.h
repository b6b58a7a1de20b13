/* What the user types to find rows: terms, a space apart, that must all be in a row's text, and
 * those with a ! before them, that must not. Letter case counts in no script and no locale. */
#pragma once

#include "protocol/containers/text.h"

/* A zeroed one is empty, and matches all. */
struct filter {
    struct text typed;
    struct text terms;   /* case-folded, each ended by a NUL */
    struct text subject; /* room for the text that is being matched */
};

void filter_set(struct filter *filter, const char *typed);
bool filter_matches(struct filter *filter, const char *text);
void filter_free(struct filter *filter);

static inline bool filter_is_set(const struct filter *filter)
{
    return text_length(&filter->typed);
}
