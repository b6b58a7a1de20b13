/* --help, written from the table of commands. */
#include "viewer/cmd/command.h"

#include <stdio.h>

enum {
    HELP_INDENT = 26,
    HELP_WIDTH = 79,
};

static const struct command_option general_options[] = {
    {"help", NULL, "print this help"},
    {"version", NULL, "print the version"},
    {0},
};

static const char *const source_forms[][2] = {
    {"local", "every profiled program of this user (the default)"},
    {"FILE, -", "a recording, or standard input"},
    {"ssh://[USER@]HOST[:PORT]", "the programs of that account, through ssh"},
    {"tcp://HOST:PORT", "a profview relay --serve"},
};

/* Ends a line of which `column` characters are printed, with words wrapped at the right. */
static void explain(int column, const char *words)
{
    while (*words) {
        int length = (int)strcspn(words, " ");
        if (column > HELP_INDENT && column + 1 + length > HELP_WIDTH)
            column = printf("\n") - 1;
        column +=
            printf("%*s %.*s", column < HELP_INDENT ? HELP_INDENT - column : 0, "", length, words);
        words += length + (words[length] == ' ');
    }
    putchar('\n');
}

static void list_options(const struct command_option *option)
{
    for (; option && option->name; option++) {
        int column = printf("  --%s", option->name);
        if (option->argument)
            column += printf(" %s", option->argument);
        explain(column > HELP_INDENT ? printf("\n") - 1 : column, option->help);
    }
}

static void list_commands(void)
{
    puts("\nCommands, each with a --help of its own:");
    for (const struct command *const *command = commands; *command; command++)
        if (*(*command)->name)
            explain(printf("  %s", (*command)->name), (*command)->purpose);
}

void command_help(const struct command *command)
{
    bool is_viewer = !*command->name;
    printf("Usage: profview%s%s [OPTION...]%s%s\n", is_viewer ? "" : " ", command->name,
           *command->operands ? " " : "", command->operands);
    if (is_viewer)
        puts("       profview COMMAND [ARGUMENT...]");
    printf("\n%s\n", command->purpose);
    if (is_viewer)
        list_commands();

    if (command->takes_sources) {
        puts("\nSources, in any mix:");
        for (size_t i = 0; i < COUNT_OF(source_forms); i++)
            explain(printf("  %s", source_forms[i][0]), source_forms[i][1]);
    }

    puts("\nOptions:");
    list_options(command->options);
    if (command->takes_sources)
        list_options(command_source_options);
    list_options(general_options);
}
