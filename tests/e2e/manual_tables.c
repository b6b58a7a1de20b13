/* Copies profview's man page from stdin to stdout, writing anew whatever stands between a line
 * `.\" TABLE name` and a line `.\" END` from the tables that profview itself runs on. */
#include "protocol/report/column.h"
#include "viewer/cmd/command.h"
#include "viewer/tui/action.h"

#include <ctype.h>
#include <err.h>
#include <stdio.h>

/* Left as they are, these would be typeset as other characters than the ones to type. */
static void print_words(const char *words)
{
    for (; *words; words++) {
        switch (*words) {
        case '\\':
            fputs("\\e", stdout);
            break;
        case '-':
            fputs("\\-", stdout);
            break;
        case '\'':
            fputs("\\(aq", stdout);
            break;
        case '~':
            fputs("\\(ti", stdout);
            break;
        default:
            putchar(*words);
        }
    }
}

static void print_sentence(const char *words)
{
    fputs(isalpha((unsigned char)*words) ? "" : "\\&", stdout);
    putchar(toupper((unsigned char)*words));
    print_words(words + 1);
    puts(".");
}

static void print_in_font(char font, const char *before, const char *words)
{
    printf("%s\\f%c", before, font);
    print_words(words);
    fputs("\\fR", stdout);
}

static void print_options(const struct command_option *option)
{
    for (; option && option->name; option++) {
        print_in_font('B', ".TP\n\\fB\\-\\-", option->name);
        if (option->argument)
            print_in_font(strchr(option->argument, '|') ? 'B' : 'I', " ", option->argument);
        putchar('\n');
        print_sentence(option->help);
    }
}

static void print_synopsis(void)
{
    for (const struct command *const *command = commands; *command; command++) {
        printf("\\fBprofview%s%s\\fR [\\fIOPTION\\fR...]", *(*command)->name ? " " : "",
               (*command)->name);
        if (*(*command)->operands)
            print_in_font('I', " ", (*command)->operands);
        putchar('\n');
    }
}

static void print_commands(void)
{
    for (const struct command *const *command = commands; *command; command++) {
        printf(".SS profview%s%s\n", *(*command)->name ? " " : "", (*command)->name);
        print_sentence((*command)->purpose);
        print_options((*command)->options);
    }
}

static void print_source_options(void)
{
    print_options(command_source_options);
}

static void print_keys(void)
{
    for (const struct action *action = actions; action < actions + action_count; action++) {
        struct text keys = {0};
        action_keys_write(action, &keys);
        print_in_font('B', ".TP 18\n", text_string(&keys));
        putchar('\n');
        print_sentence(action->help);
        text_free(&keys);
    }
}

static void print_columns(void)
{
    for (enum column_id column = 0; column < COLUMN_END; column++) {
        print_in_font('B', "", columns[column].word);
        puts(column + 1 < COLUMN_END ? "," : ".");
    }
}

static void print_table(const char *name)
{
    static const struct {
        const char *name;
        void (*print)(void);
    } tables[] = {
        {"synopsis\n", print_synopsis}, {"commands\n", print_commands},
        {"keys\n", print_keys},         {"source options\n", print_source_options},
        {"columns\n", print_columns},
    };
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        if (strcmp(name, tables[i].name) == 0) {
            tables[i].print();
            return;
        }
    }
    errx(1, "no such table: %s", name);
}

int main(void)
{
    static const char start[] = ".\\\" TABLE ", end[] = ".\\\" END\n";
    bool in_table = false;
    for (char line[1024]; fgets(line, sizeof line, stdin);) {
        in_table = in_table && strcmp(line, end) != 0;
        if (!in_table)
            fputs(line, stdout);
        if (strncmp(line, start, strlen(start)) == 0) {
            print_table(line + strlen(start));
            in_table = true;
        }
    }
    return in_table;
}
