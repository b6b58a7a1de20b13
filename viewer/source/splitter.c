/* Finds the summaries in a stream of bytes. */
#include "viewer/source/splitter.h"

#include "viewer/base/or_die.h"
#include "viewer/source/late_mark.h"

#include <cJSON.h>

/* Room for a summary that was cut off, and for the whole one that a later run appended to it. */
enum {
    MAX_LINE_BYTES = 2 * SUMMARY_MAX_BYTES
};

static const char byte_order_mark[] = "\xef\xbb\xbf";
static const char cut_off[] = "the summary is cut off";
static const char too_large[] = "larger than the 4 MiB that a summary may be";

struct input_line {
    const char *start, *end; /* without the blanks around it */
    size_t indent;
    size_t next; /* where the following line starts in the input */
    bool whole;  /* its line end was there */
};

void splitter_add(struct splitter *splitter, const char *bytes, size_t length)
{
    struct text *input = &splitter->input;
    text_drop(input, splitter->taken);
    splitter->searched -= splitter->taken;
    splitter->taken = 0;
    text_add_bytes(input, bytes, length);
    or_die(!input->failed);
    splitter->ended = false;
}

void splitter_end(struct splitter *splitter)
{
    splitter->ended = true;
}

bool splitter_is_midway(const struct splitter *splitter)
{
    return splitter->taken < text_length(&splitter->input) || splitter->joining;
}

void splitter_free(struct splitter *splitter)
{
    text_free(&splitter->input);
    text_free(&splitter->joined);
    text_free(&splitter->error);
    *splitter = (struct splitter){0};
}

static bool is_blank(char byte)
{
    return byte == ' ' || byte == '\t' || byte == '\r';
}

static const char *trim_end(const char *start, const char *end)
{
    while (end > start && is_blank(end[-1]))
        end--;
    return end;
}

static bool line_starts_with(const struct input_line *line, const char *prefix)
{
    size_t length = strlen(prefix);
    return (size_t)(line->end - line->start) >= length && !memcmp(line->start, prefix, length);
}

static bool line_is(const struct input_line *line, const char *string)
{
    return line->start + strlen(string) == line->end && line_starts_with(line, string);
}

/* Finds the next line without taking it. One that grows too long is given in parts. */
static bool line_find(struct splitter *splitter, struct input_line *line)
{
    const char *bytes = text_string(&splitter->input);
    size_t length = text_length(&splitter->input), waiting = length - splitter->taken;
    const char *newline = memchr(bytes + splitter->searched, '\n', length - splitter->searched);
    splitter->searched = newline ? (size_t)(newline - bytes) : length;
    if (!newline && !(splitter->ended && waiting) && waiting <= MAX_LINE_BYTES)
        return false;

    *line = (struct input_line){.start = bytes + splitter->taken, .whole = newline};
    line->next = splitter->searched + line->whole;
    line->end = trim_end(line->start, bytes + splitter->searched);
    if (line_starts_with(line, byte_order_mark))
        line->start += strlen(byte_order_mark);
    for (; line->start < line->end && is_blank(*line->start); line->start++)
        line->indent++;
    return true;
}

static void line_take(struct splitter *splitter, const struct input_line *line)
{
    splitter->taken = splitter->searched = line->next;
    splitter->line += !splitter->skipping;
    splitter->skipping = !line->whole && !splitter->ended;
}

static const char *find_opening(const char *start, const char *end)
{
    return memmem(start, (size_t)(end - start), SUMMARY_OPENING, strlen(SUMMARY_OPENING));
}

static bool is_json(const struct piece *piece)
{
    cJSON *tree = cJSON_ParseWithLength(piece->json, piece->json_length);
    bool parsed = tree;
    cJSON_Delete(tree);
    return parsed;
}

/* `whole` says that the writer finished it, so that broken JSON is not a cut. */
static void decode(struct splitter *splitter, const char *start, const char *end, bool whole,
                   struct piece *piece)
{
    end = trim_end(start, end);
    *piece = (struct piece){.json = start, .json_length = (size_t)(end - start)};
    piece->line = splitter->line;
    text_truncate(&splitter->error, 0);
    if (piece->json_length > SUMMARY_MAX_BYTES)
        piece->error = too_large;
    else if (*start != '{')
        piece->error = "not a summary";
    else if (end[-1] != '}')
        piece->error = cut_off;
    else if (!(piece->summary = summary_decode(start, piece->json_length, &splitter->error)))
        piece->error = whole || is_json(piece) ? text_string(&splitter->error) : cut_off;
    else /* the bytes are the splitter's own */
        piece->late_ns = late_mark_take((char *)start, &piece->json_length);
}

/* Takes a damaged line apart wherever a summary opens. */
static void decode_rest(struct splitter *splitter, struct piece *piece)
{
    const char *start = splitter->rest;
    splitter->rest = find_opening(start + 1, splitter->rest_end);
    decode(splitter, start, splitter->rest ? splitter->rest : splitter->rest_end, !splitter->rest,
           piece);
}

static void decode_line(struct splitter *splitter, const struct input_line *line,
                        struct piece *piece)
{
    decode(splitter, line->start, line->end, line->whole, piece);
    if (!piece->summary && find_opening(line->start + 1, line->end)) {
        splitter->rest = line->start;
        splitter->rest_end = line->end;
        decode_rest(splitter, piece);
    }
}

static void join(struct splitter *splitter, const char *start, const char *end)
{
    if (text_length(&splitter->joined) <= MAX_LINE_BYTES)
        text_add_bytes(&splitter->joined, start, (size_t)(end - start));
    or_die(!splitter->joined.failed);
}

static void join_start(struct splitter *splitter, const struct input_line *line)
{
    splitter->joining = true;
    splitter->joined_line = splitter->line;
    splitter->joined_indent = line->indent;
    text_truncate(&splitter->joined, 0);
    join(splitter, line->start, line->end);
}

/* Those outside strings. Returns the new end. cJSON_Minify would miss the end of a string whose
 * last character is a backslash. */
static char *remove_blanks(char *json, size_t length)
{
    char *end = json;
    bool in_string = false, escaped = false;
    for (const char *byte = json; byte < json + length; byte++) {
        in_string ^= *byte == '"' && !escaped;
        escaped = *byte == '\\' && !escaped;
        if (in_string || !is_blank(*byte))
            *end++ = *byte;
    }
    return end;
}

static void join_end(struct splitter *splitter, bool whole, struct piece *piece)
{
    splitter->joining = false;
    char *json = splitter->joined.bytes.items;
    if (text_length(&splitter->joined) > MAX_LINE_BYTES) {
        *piece = (struct piece){.error = too_large};
    } else if (!whole) {
        *piece = (struct piece){.error = cut_off};
    } else {
        decode(splitter, json, remove_blanks(json, text_length(&splitter->joined)), true, piece);
    }
    piece->line = splitter->joined_line;
}

/* An indented summary ends at the brace under its first, or is cut off where another starts. */
static bool join_line(struct splitter *splitter, const struct input_line *line, struct piece *piece)
{
    bool outermost = line->indent <= splitter->joined_indent;
    if ((outermost && line_starts_with(line, "{")) || find_opening(line->start, line->end)) {
        join_end(splitter, false, piece);
        return true;
    }
    line_take(splitter, line);
    bool closes = outermost && (line_is(line, "}") || line_is(line, "},"));
    join(splitter, line->start, closes ? line->start + 1 : line->end);
    if (closes)
        join_end(splitter, true, piece);
    return closes;
}

/* Whether the line gave a piece. */
static bool read_line(struct splitter *splitter, const struct input_line *line, struct piece *piece)
{
    if (splitter->joining && !splitter->skipping)
        return join_line(splitter, line, piece);
    bool skipped = splitter->skipping;
    line_take(splitter, line);
    /* The brackets are what jq --slurp puts around the whole. */
    if (skipped || line_is(line, "") || line_is(line, "[") || line_is(line, "]"))
        return false;
    if (splitter->skipping)
        *piece = (struct piece){.error = too_large, .line = splitter->line};
    else if (line_is(line, "{"))
        join_start(splitter, line);
    else
        decode_line(splitter, line, piece);
    return !splitter->joining;
}

bool splitter_next(struct splitter *splitter, struct piece *piece)
{
    if (splitter->rest) {
        decode_rest(splitter, piece);
        return true;
    }
    for (struct input_line line; line_find(splitter, &line);)
        if (read_line(splitter, &line, piece))
            return true;
    if (!splitter->ended)
        return false;
    splitter->skipping = false;
    if (!splitter->joining)
        return false;
    join_end(splitter, false, piece);
    return true;
}
