/* Options that several commands have. */
#pragma once

#include "viewer/cmd/command.h"
#include "viewer/model/part/part.h"

#define DB_OPTION                                                                  \
    {                                                                              \
        "db", "FILE", "the database (default: ~/.local/share/profview/history.db)" \
    }

/* Three options in a row, from `first` on. */
#define PART_OPTIONS(first)                                                                \
    [first] = {"skip", "SECONDS", "leave out the start of each run, such as its loading"}, \
    {"since", "TIME", "only from then on: 14:05, '2026-03-01 14:05', 10m"},                \
    {                                                                                      \
        "until", "TIME", "only up to then"                                                 \
    }

enum {
    PART_OPTION_COUNT = 3
};

/* False, having said why, if one is wrong. */
bool options_read_part(const struct invocation *invocation, size_t first, struct part *part);

/* The same for --since, at this index, and --until after it. One that is absent sets no bound. */
bool options_read_times(const struct invocation *invocation, size_t option, int64_t *since_ms,
                        int64_t *until_ms);

/* The error for a part that left out all that the source had. */
enum status options_empty_part_error(const struct part *part, const char *source);

/* Whether --format, at this index, asks for JSON. */
bool option_is_json(const struct invocation *invocation, size_t option);
