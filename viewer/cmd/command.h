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
    bool takes_program;   /* so its own options end at the first operand */
    const struct command_option *options;
    enum status (*run)(const struct invocation *invocation);
};

/* Every command, in the order of command_list.h, then NULL. */
extern const struct command *const commands[];

/* The options that come with `takes_sources`. */
enum source_option {
    SOURCE_OPTION_LISTEN,
    SOURCE_OPTION_NAME,
    SOURCE_OPTION_PID,
    SOURCE_OPTION_REMOTE_COMMAND,
    SOURCE_OPTION_COUNT,
};

extern const struct command_option command_source_options[SOURCE_OPTION_COUNT + 1];

/* Does what a whole command line asks. A choice reaches `run` as its option spells it. */
enum status command_main(int argc, char **argv);

/* Prints a command's --help; the live viewer's lists the other commands too. */
void command_help(const struct command *command);

/* Prints "profview: " and one line to stderr, made printable. Returns STATUS_ERROR. */
enum status command_error(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The same, for a function that fails with false. */
#define command_refuse(...) (command_error(__VA_ARGS__), false)

/* Reads a number option, leaving `value` as it is when the option is absent. False, having said
 * why, unless it is a number from `least` to `most`. */
bool command_number(const struct invocation *invocation, size_t option, double least, double most,
                    double *value);

/* Does what `profview report` does with these sources and no other option. */
enum status report_plain(const struct source_options *sources);

/* Runs the live viewer; or, when stdout is not a terminal, report_plain. */
enum status view_sources(const struct source_options *sources, bool mouse);
