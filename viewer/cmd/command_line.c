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

enum outcome {
    OUTCOME_GO_ON,
    OUTCOME_ANSWERED,
    OUTCOME_REFUSED,
};

struct parser {
    struct invocation invocation;
    ARRAY(struct option) options;
    ARRAY(char *) choices; /* the copies that `values` point to */
    char help[64];         /* "profview report --help" */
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
    ARRAY_FOR_EACH (choice, &parser->choices)
        free(*choice);
    array_free(&parser->choices);
    array_free(&parser->options);
    array_free(&parser->invocation.operands);
    array_free(&parser->invocation.sources.sources);
    array_free(&parser->invocation.sources.listen);
    free(parser->invocation.values);
}

/* A copy of the one among "a|b|c" that `given` names, or NULL. */
static char *choice_find(const char *choices, const char *given)
{
    while (*choices) {
        size_t length = strcspn(choices, "|");
        if (length == strlen(given) && strncasecmp(choices, given, length) == 0)
            return or_die(strndup(choices, length));
        choices += length + (choices[length] == '|');
    }
    return NULL;
}

/* A second --to or --remote-command would otherwise replace the first without a word. */
static bool refuse_repeat(const struct command_option *option)
{
    command_error("--%s can be given only once", option->name);
    return false;
}

static bool take_own_option(struct parser *parser, int index, const char *value)
{
    const struct command_option *option = &parser->invocation.command->options[index];
    if (option->argument && parser->invocation.values[index])
        return refuse_repeat(option);
    if (option->argument && strchr(option->argument, '|')) {
        char *choice = choice_find(option->argument, value);
        if (!choice) {
            command_error("--%s takes %s, not '%s'", option->name, option->argument, value);
            return false;
        }
        value = *or_die(array_push(&parser->choices)) = choice;
    }
    parser->invocation.values[index] = value;
    return true;
}

static bool take_pid(const char *value, uint32_t *pid)
{
    char *end;
    long long number = strtoll(value, &end, 10);
    if (*end || number < 1 || number > UINT32_MAX) {
        command_error("--pid takes a process id, not '%s'", value);
        return false;
    }
    *pid = (uint32_t)number;
    return true;
}

static bool take_source_option(struct source_options *sources, int index, const char *value)
{
    if ((index == SOURCE_OPTION_PID && sources->pid) ||
        (index == SOURCE_OPTION_NAME && sources->name) ||
        (index == SOURCE_OPTION_REMOTE_COMMAND && sources->remote_command))
        return refuse_repeat(&command_source_options[index]);
    if (index == SOURCE_OPTION_PID)
        return take_pid(value, &sources->pid);
    if (index == SOURCE_OPTION_LISTEN)
        *or_die(array_push(&sources->listen)) = value;
    else if (index == SOURCE_OPTION_NAME)
        sources->name = value;
    else
        sources->remote_command = value;
    return true;
}

static void take_operand(struct invocation *invocation, const char *operand)
{
    if (invocation->command->takes_sources)
        *or_die(array_push(&invocation->sources.sources)) = operand;
    else
        *or_die(array_push(&invocation->operands)) = operand;
}

static void refuse_option(const struct parser *parser, int code, const char *word)
{
    if (code == ':')
        command_error("%s needs a value: see '%s'", word, parser->help);
    else if (!optopt)
        command_error("unknown option '%s': see '%s'", word, parser->help);
    else if (strncmp(word, "--", 2) == 0)
        command_error("%.*s takes no value", (int)strcspn(word, "="), word);
    else
        command_error("unknown option '-%c': see '%s'", optopt, parser->help);
}

static enum outcome take(struct parser *parser, int code, const char *word)
{
    const char *value = optarg ? optarg : "";
    bool taken = true;
    if (code == CODE_HELP) {
        command_help(parser->invocation.command);
        return OUTCOME_ANSWERED;
    }
    if (code == CODE_VERSION) {
        puts("profview " PACKAGE_VERSION);
        return OUTCOME_ANSWERED;
    }
    if (code == CODE_OPERAND) {
        take_operand(&parser->invocation, value);
    } else if (code >= CODE_OWN_OPTION) {
        taken = take_own_option(parser, code - CODE_OWN_OPTION, value);
    } else if (code >= CODE_SOURCE_OPTION) {
        taken = take_source_option(&parser->invocation.sources, code - CODE_SOURCE_OPTION, value);
    } else {
        refuse_option(parser, code, word);
        taken = false;
    }
    return taken ? OUTCOME_GO_ON : OUTCOME_REFUSED;
}

static enum outcome parse(struct parser *parser, int argc, char **argv)
{
    optind = 0;
    for (;;) {
        /* The leading dash keeps the words in their order, so this is the one about to be read. */
        const char *word = argv[optind ? optind : 1];
        int code = getopt_long(argc, argv, "-:hV", parser->options.items, NULL);
        if (code == -1)
            break;
        enum outcome outcome = take(parser, code, word);
        if (outcome != OUTCOME_GO_ON)
            return outcome;
    }
    while (optind < argc)
        take_operand(&parser->invocation, argv[optind++]);
    return OUTCOME_GO_ON;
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
    enum outcome outcome = parse(&parser, argc, argv);
    enum status status = outcome == OUTCOME_REFUSED ? STATUS_ERROR : STATUS_OK;
    if (outcome == OUTCOME_GO_ON)
        status = command->run(&parser.invocation);
    parser_free(&parser);
    return status;
}
