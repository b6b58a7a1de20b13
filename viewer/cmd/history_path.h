/* profview history PATH: one scope's trend and distribution, and how hosts and builds compare. */
#pragma once

#include "viewer/cmd/query.h"

/* `by` is "host", "build" or "run"; NULL for whichever tell the runs apart. */
enum status history_path(const struct query *query, const char *path, const char *by);
