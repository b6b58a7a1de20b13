/* Turns a command line into an invocation, and runs it. */
#include "viewer/cmd/command.h"

#include "viewer/base/or_die.h"
#include "viewer/source/wire/wire.h"

#include <getopt.h>
#include <stdio.h>
#include <strings.h>
#include <unistd.h>

/* What getopt_long returns. An option from a table adds its index. */
enum code {
    CODE_OPERAND = 1,
    CODE_HELP = 'h',
    CODE_VERSION = 'V',
    CODE_SOURCE_OPTION = 0x100,
    CODE_OWN_OPTION = 0x200,
};

struct parser {
    struct invocation invocation;
    ARRAY(struct option) options;
    const char *pid; /* as given */
    char help[64];   /* "profview report --help" */
};

static const struct command *command_find(const char *name)
{
    const struct command *const *command = commands;
    while (*command && strcmp((*command)->name, name) != 0)
        command++;
    return *command;
}

static void add_option(struct parser *parser, const char *name, bool has_argument, int code)
{
    *or_die(array_push(&parser->options)) =
        (struct option){name, has_argument ? required_argument : no_argument, NULL, code};
}

static void add_options(struct parser *parser, const struct command_option *table, int first_code)
{
    for (int i = 0; table && table[i].name; i++)
        add_option(parser, table[i].name, table[i].argument, first_code + i);
}

static void parser_start(struct parser *parser, const struct command *command)
{
    add_options(parser, command->options, CODE_OWN_OPTION);
    if (command->takes_sources)
        add_options(parser, command_source_options, CODE_SOURCE_OPTION);
    add_option(parser, "help", false, CODE_HELP);
    add_option(parser, "version", false, CODE_VERSION);
    add_option(parser, NULL, false, 0);

    parser->invocation.command = command;
    parser->invocation.values = or_die(calloc(parser->options.count, sizeof(char *)));
    snprintf(parser->help, sizeof parser->help, "profview %s%s--help", command->name,
             *command->name ? " " : "");
}

static void parser_free(struct parser *parser)
{
    array_free(&parser->options);
    array_free(&parser->invocation.operands);
    array_free(&parser->invocation.sources.sources);
    array_free(&parser->invocation.sources.listen);
    free(parser->invocation.values);
}

/* If `given` names one of "a|b|c", in any letter case, it is respelled as that one. */
static bool take_choice(const char *choices, char *given)
{
    while (*choices) {
        size_t length = strcspn(choices, "|");
        if (length == strlen(given) && strncasecmp(choices, given, length) == 0) {
            memcpy(given, choices, length);
            return true;
        }
        choices += length + (choices[length] == '|');
    }
    return false;
}

static enum status take_option(const struct command_option *option, char *value, const char **taken)
{
    /* A second --to or --remote-command would otherwise replace the first without a word. */
    if (option->argument && *taken)
        return command_error("--%s can be given only once", option->name);
    if (option->argument && strchr(option->argument, '|') && !take_choice(option->argument, value))
        return command_error("--%s takes %s, not '%s'", option->name, option->argument, value);
    *taken = option->argument ? value : "";
    return STATUS_OK;
}

static enum status take_pid(const char *value, uint32_t *pid)
{
    char *end;
    long long number = strtoll(value, &end, 10);
    if (*end || number < 1 || number > UINT32_MAX)
        return command_error("--pid takes a process id, not '%s'", value);
    *pid = (uint32_t)number;
    return STATUS_OK;
}

static enum status take_source_option(struct parser *parser, int index, char *value)
{
    const struct command_option *option = &command_source_options[index];
    struct source_options *sources = &parser->invocation.sources;
    if (index == SOURCE_OPTION_LISTEN)
        return take_option(option, value, or_die(array_push(&sources->listen)));
    if (index == SOURCE_OPTION_NAME)
        return take_option(option, value, &sources->name);
    if (index == SOURCE_OPTION_REMOTE_COMMAND)
        return take_option(option, value, &sources->remote_command);
    enum status status = take_option(option, value, &parser->pid);
    return status == STATUS_OK ? take_pid(value, &sources->pid) : status;
}

static void take_operand(struct invocation *invocation, const char *operand)
{
    if (invocation->command->takes_sources)
        *or_die(array_push(&invocation->sources.sources)) = operand;
    else
        *or_die(array_push(&invocation->operands)) = operand;
}

static enum status refuse_option(const struct parser *parser, int code, const char *word)
{
    if (code == ':')
        return command_error("%s needs a value: see '%s'", word, parser->help);
    if (!optopt)
        return command_error("unknown option '%s': see '%s'", word, parser->help);
    if (strncmp(word, "--", 2) == 0)
        return command_error("%.*s takes no value", (int)strcspn(word, "="), word);
    return command_error("unknown option '-%c': see '%s'", optopt, parser->help);
}

static enum status take(struct parser *parser, int code, const char *word)
{
    struct invocation *invocation = &parser->invocation;
    if (code >= CODE_OWN_OPTION) {
        int index = code - CODE_OWN_OPTION;
        return take_option(&invocation->command->options[index], optarg,
                           &invocation->values[index]);
    }
    if (code >= CODE_SOURCE_OPTION)
        return take_source_option(parser, code - CODE_SOURCE_OPTION, optarg);

    if (code == CODE_OPERAND)
        take_operand(invocation, optarg);
    else if (code == CODE_HELP)
        command_help(invocation->command);
    else if (code == CODE_VERSION)
        puts("profview " PACKAGE_VERSION);
    else
        return refuse_option(parser, code, word);
    return STATUS_OK;
}

static enum status parse_and_run(struct parser *parser, int argc, char **argv)
{
    optind = 0;
    for (;;) {
        /* The leading dash keeps the words in their order, so this is the one about to be read. */
        const char *word = argv[optind ? optind : 1];
        int code = getopt_long(argc, argv, "-:hV", parser->options.items, NULL);
        if (code == -1)
            break;
        enum status status = take(parser, code, word);
        if (status != STATUS_OK || code == CODE_HELP || code == CODE_VERSION)
            return status;
        if (code == CODE_OPERAND && parser->invocation.command->takes_program)
            break;
    }
    while (optind < argc)
        take_operand(&parser->invocation, argv[optind++]);
    return parser->invocation.command->run(&parser->invocation);
}

/* A plain word that names no file is more likely a mistyped command than a source. */
static bool is_stray_word(const char *word)
{
    return *word != '-' && !strpbrk(word, "./:@") && strcasecmp(word, "local") != 0 &&
           access(word, F_OK) != 0;
}

enum status command_main(int argc, char **argv)
{
    wire_run_if_asked(argc, argv);
    const struct command *command = argc > 1 ? command_find(argv[1]) : NULL;
    if (command) {
        argc--;
        argv++;
    } else if (argc > 1 && is_stray_word(argv[1])) {
        return command_error("'%s' is neither a command nor a file: see 'profview --help'",
                             argv[1]);
    } else {
        command = command_find("");
    }

    struct parser parser = {0};
    parser_start(&parser, command);
    enum status status = parse_and_run(&parser, argc, argv);
    parser_free(&parser);
    return status;
}
