/* A command is one row that gives its parsing, its --help, its manual and its completion. */
#pragma once

#include "viewer/source/sources.h"

enum status {
    STATUS_OK,
    STATUS_CHECK_FAILED,
    STATUS_ERROR,
};

struct command_option {
    const char *name;     /* without the dashes; NULL ends the list */
    const char *argument; /* "FILE", or choices such as "text|json"; NULL for a switch */
    const char *help;
};

/* A parsed command line. */
struct invocation {
    const struct command *command;
    const char **values; /* by index into command->options: NULL if absent, "" for a switch */
    ARRAY(const char *) operands;  /* for a command that takes no sources */
    struct source_options sources; /* for one that does */
};

struct command {
    const char *name;     /* "" for the live viewer */
    const char *operands; /* for the usage line: "[SOURCE...]" */
    const char *purpose;  /* one line */
    bool takes_sources;   /* and so --listen, --name, --pid and --remote-command */
    const struct command_option *options;
    enum status (*run)(const struct invocation *invocation);
};

/* Prints "profview: " and one line to stderr, made printable. Returns STATUS_ERROR. */
enum status command_error(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Reads a number option, leaving `value` as it is when the option is absent. False, having said
 * why, unless it is a number from `least` to `most`. */
bool command_number(const struct invocation *invocation, size_t option, double least, double most,
                    double *value);
