/* For how long several runs of a server took requests. */
#pragma once

#include "protocol/summary.h"

typedef ARRAY(struct served_span) served_spans;

/* It borrows from the summary, and leaves out one without requests. */
void served_spans_add(served_spans *spans, const struct summary *summary);

/* Time in which several served counts once. So does that between the children of one parent that
 * each had one request. It frees the list. */
double served_spans_ns(served_spans *spans);
