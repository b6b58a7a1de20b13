/* The table of commands, and what every command may call. */
#include "viewer/cmd/command.h"

#include "viewer/export/console.h"

#include <stdarg.h>
#include <stdio.h>

#define COMMAND(name) extern const struct command name##_command;
#include "viewer/cmd/command_list.h"
#undef COMMAND

const struct command *const commands[] = {
#define COMMAND(name) &name##_command,
#include "viewer/cmd/command_list.h"
#undef COMMAND
    NULL,
};

const struct command_option command_source_options[SOURCE_OPTION_COUNT + 1] = {
    [SOURCE_OPTION_LISTEN] = {"listen", "ADDRESS",
                              "collect what is sent to [HOST:]PORT; no host means loopback"},
    [SOURCE_OPTION_NAME] = {"name", "NAME", "only the processes with this name"},
    [SOURCE_OPTION_PID] = {"pid", "PID", "only the process with this pid"},
    [SOURCE_OPTION_REMOTE_COMMAND] = {"remote-command", "CMD",
                                      "what ssh runs (default: profview relay)"},
};

enum status command_error(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    console_vline(stderr, "profview: ", format, arguments);
    va_end(arguments);
    return STATUS_ERROR;
}

bool command_number(const struct invocation *invocation, size_t option, double least, double most,
                    double *value)
{
    const char *given = invocation->values[option];
    if (!given)
        return true;
    char *end;
    double number = strtod(given, &end);
    if (end != given && !*end && number >= least && number <= most) {
        *value = number;
        return true;
    }
    return command_refuse("--%s takes a number from %.10g to %.10g, not '%s'",
                          invocation->command->options[option].name, least, most, given);
}
