/* Paths as strings, and thread names as keys. */
#pragma once

#include "protocol/figures.h"

/* Each replaces the contents of `buffer`. A row's path is as figures_row_path_write gives it. */
const char *path_string(const struct summary *summary, uint32_t path, struct text *buffer);
const char *row_path_string(const struct figures *figures, const struct row *row,
                            struct text *buffer);

/* The same for names that differ only in their numbers, as "worker-1" and "worker-*" do. */
uint64_t thread_name_key(const char *name);
