/* Finds the summaries in a stream of bytes, in bounded memory: one to a line, or indented over
 * many lines as jq prints them. A damaged summary is skipped, and those around it are kept. */
#pragma once

#include "protocol/codec.h"

/* How every summary starts as the library writes it. */
#define SUMMARY_OPENING "{\"format\":"

/* A zeroed one is ready for use. */
struct splitter {
    struct text input;
    size_t taken, searched; /* offsets in `input`; no line ends between the two */
    bool ended;
    bool skipping; /* the rest of a line that is too long */
    uint64_t line;

    const char *rest, *rest_end; /* of a damaged line, which may hold whole summaries */

    struct text joined; /* the lines so far of an indented summary */
    uint64_t joined_line;
    size_t joined_indent;
    bool joining;

    struct text error;
};

/* The texts are valid until the next call on the splitter. */
struct piece {
    struct summary *summary; /* the caller's; NULL where something was skipped */
    const char *json;        /* on one line */
    size_t json_length;
    uint64_t late_ns; /* from a relay's mark, which is cut out of `json` */
    const char *error;
    uint64_t line; /* where it starts, from 1 */
};

/* Call these only once splitter_next has returned false. Bytes added after an end start anew. */
void splitter_add(struct splitter *splitter, const char *bytes, size_t length);
void splitter_end(struct splitter *splitter);

bool splitter_next(struct splitter *splitter, struct piece *piece);

/* Whether it holds the start of a summary that has not ended. */
bool splitter_is_midway(const struct splitter *splitter);
void splitter_free(struct splitter *splitter);
