/* The name that PROF_FUNCTION gives a C++ function. The two compilers write, for instance,
 *
 *   Pool<int>::get<float>(float) const::<lambda(prof_site*)>
 *   auto Pool<int>::get(float)::(anonymous class)::operator()(prof_site *) const [T = int]
 *
 * which come out as Pool<int>::get<float> and Pool<int>::get. */
#include "libprof/measure/signature.h"

#include "libprof/base/name.h"
#include "protocol/containers/text.h"

#include <stdbool.h>
#include <string.h>

enum {
    MOST_ARGUMENT_BYTES = 48 /* longer template arguments are shown as their hash */
};

struct writer {
    char *start, *next, *end;
    bool escapes;
};

/* What stands between two "::". */
struct part {
    const char *name, *arguments, *parameters, *end;
};

static const char *skip(const char *text, const char *start)
{
    return text_starts_with(text, start) ? text + strlen(start) : text;
}

static void write_bytes(struct writer *out, const char *from, const char *to)
{
    for (; from < to && out->next + 2 < out->end; from++) {
        if (*from == '/' && out->escapes)
            *out->next++ = '\\';
        *out->next++ = *from;
    }
    *out->next = '\0';
}

static void write_text(struct writer *out, const char *text)
{
    write_bytes(out, text, text + strlen(text));
}

static void write_lambda(struct writer *out, unsigned line)
{
    char digits[sizeof "4294967295"] = "", *first = digits + sizeof digits - 1;
    for (; line; line /= 10)
        *--first = (char)('0' + line % 10);
    write_text(out, *first ? "lambda@" : "lambda");
    write_text(out, first);
}

/* What stands between the angle brackets. */
static void write_arguments(struct writer *out, const char *from, const char *to)
{
    char hash[NAME_HASH_LENGTH + 1];
    name_write_hash(hash, from, (size_t)(to - from));
    if (to - from > MOST_ARGUMENT_BYTES)
        write_text(out, hash);
    else
        write_bytes(out, from, to);
}

/* The first of these characters that is outside all brackets, or the end. Inside other brackets,
 * '<' and '>' may be operators, and need not be counted. */
static const char *find_outside_brackets(const char *text, const char *wanted)
{
    int angles = 0, others = 0;
    for (; *text && (angles || others || !strchr(wanted, *text)); text++) {
        if (text[0] == '\'' && text[1] && text[2] == '\'')
            text += 2;
        else if (strchr("([{", *text))
            others++;
        else if (others)
            others -= strchr(")]}", *text) != NULL;
        else if (*text == '<')
            angles++;
        else if (*text == '>' && angles)
            angles--;
    }
    return text;
}

/* Where the name ends. An operator's may hold brackets, and a conversion's a whole type. */
static const char *skip_name(const char *name)
{
    const char *symbol = skip(name, "operator");
    if (*name == '(') /* clang's "(anonymous struct)" */
        return find_outside_brackets(name, ":");
    if (symbol == name || !strchr(" \"<>=!+-*/%^&|~,[(", *symbol))
        return find_outside_brackets(name, "<(:");
    if (*symbol == ' ' || *symbol == '"')
        return find_outside_brackets(symbol, "(");
    if (*symbol == '(')
        return skip(symbol, "()");
    /* Only after another '<' does g++ put a space before the template arguments. */
    symbol = skip(skip(symbol, "<"), "<");
    return symbol + strspn(symbol, " >=!+-*/%^&|~,[]");
}

static struct part read_part(const char *name)
{
    struct part part = {.name = name, .arguments = skip_name(name)};
    part.parameters = find_outside_brackets(part.arguments, "(:");
    part.end = find_outside_brackets(part.parameters, ":[");
    return part;
}

/* clang's name for a lambda goes on to its operator(). */
static struct part read_part_or_lambda(const char *name, bool *lambda)
{
    struct part part = read_part(name);
    *lambda = text_starts_with(name, "<lambda");
    if (*name == '(' && text_starts_with(part.end, "::operator()")) {
        *lambda = true;
        part.end = read_part(part.end + strlen("::")).end;
    }
    return part;
}

static void write_part(struct writer *out, struct part part)
{
    write_bytes(out, part.name, part.arguments);
    if (part.parameters - part.arguments < 2)
        return;
    write_text(out, "<");
    write_arguments(out, part.arguments + 1, part.parameters - 1);
    write_text(out, ">");
}

void signature_name(char *name, size_t size, const char *signature, unsigned line)
{
    struct writer out = {name, name, name + size, true};
    *name = '\0';
    bool lambda, next_is_lambda;
    signature = skip(skip(skip(signature, "auto "), "void *"), "(anonymous namespace)::");
    struct part part = read_part_or_lambda(signature, &lambda), next;
    /* The last part is the macro's own lambda. */
    for (; text_starts_with(part.end, "::"); part = next, lambda = next_is_lambda) {
        next = read_part_or_lambda(part.end + strlen("::"), &next_is_lambda);
        if (text_starts_with(part.name, "{anonymous}") ||
            text_starts_with(part.name, "(anonymous namespace)"))
            continue;
        write_text(&out, out.next > out.start ? "::" : "");
        if (lambda)
            write_lambda(&out, text_starts_with(next.end, "::") ? 0 : line);
        else
            write_part(&out, part);
    }
}

/* A template's name follows its return type, after a space that is not an operator's. */
static const char *skip_return_type(const char *text)
{
    for (const char *at = text;; at++) {
        at = find_outside_brackets(skip(at, "(anonymous namespace)"), " (:");
        if (*at == ' ')
            text = at + 1;
        else if (*at != ':')
            return text;
        if (text_starts_with(at + 1, "operator"))
            return text;
    }
}

/* Outside inline functions, clang numbers its lambdas: "main::$_1::operator()()". */
static bool is_lambda_symbol(const char *part)
{
    return text_starts_with(part, "{lambda") || text_starts_with(part, "$_");
}

/* Such as "void Pool<int>::run[abi:cxx11](float)::{lambda()#1}::operator()()". */
void signature_of_symbol(char *name, size_t size, const char *demangled)
{
    struct writer out = {name, name, name + size, false};
    *name = '\0';
    demangled = skip(skip(demangled, "non-"), "virtual thunk to ");
    const char *next =
        text_starts_with(demangled, "operator") ? demangled : skip_return_type(demangled);
    for (bool lambda = false; *next;) {
        struct part part = read_part(next);
        part.end = find_outside_brackets(part.end, ":");
        const char *tag = strstr(part.name, "[abi:");
        if (tag && tag < part.arguments)
            part.arguments = part.parameters = tag;
        if (!text_starts_with(next, "(anonymous namespace)") &&
            !(lambda && text_starts_with(next, "operator()"))) {
            write_text(&out, out.next > out.start ? "::" : "");
            if (is_lambda_symbol(next))
                write_text(&out, "lambda");
            else
                write_part(&out, part);
        }
        lambda = is_lambda_symbol(next);
        next = part.end + strspn(part.end, ":");
    }
}
