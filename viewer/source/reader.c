/* Drives one source: the way from fetched bytes to events. */
#include "viewer/source/reader.h"

#include "viewer/base/or_die.h"
#include "viewer/source/json_arena.h"

#include <inttypes.h>

enum {
    MAX_HELD_SKIPS = 8
};

void reader_open(struct source *source, const struct source_kind *kind, const char *name)
{
    source->kind = kind;
    source->state = or_die(calloc(1, kind->state_size));
    source->status.live = kind->live;
    source->status.can_sample = kind->sample;
    source_label(source, "%s", name);
    kind->open(source, name);
}

static void close_kind(struct source *source)
{
    if (source->kind)
        source->kind->close(source);
    free(source->state);
    source->state = NULL;
    source->kind = NULL;
    splitter_free(&source->splitter);
}

void reader_free(struct source *source)
{
    close_kind(source);
    text_free(&source->label);
    text_free(&source->problems);
    text_free(&source->held);
}

static bool take_problem(struct source *source, struct source_event *event)
{
    if (source->problems_taken == text_length(&source->problems)) {
        text_truncate(&source->problems, 0);
        source->problems_taken = 0;
        return false;
    }
    const char *message = text_string(&source->problems) + source->problems_taken;
    source->problems_taken += strlen(message) + 1;
    bool is_last = source->problems_taken == text_length(&source->problems);
    *event = (struct source_event){
        .problem = message,
        .fatal = is_last && source->status.link == LINK_FAILED,
    };
    return true;
}

/* A file that is not a recording gets one message at its end, not one for each line. */
static void report_skip(struct source *source, const struct piece *piece)
{
    if (source->status.live)
        source_warn(source, "skipped a message: %s", piece->error);
    else if (source->summaries || !source->status.size)
        source_warn(source, "skipped line %" PRIu64 ": %s", piece->line, piece->error);
    else if (source->skips_held++ < MAX_HELD_SKIPS)
        text_addf(&source->held, "line %" PRIu64 ": %s%c", piece->line, piece->error, '\0');
}

static void report_held_skips(struct source *source)
{
    const char *skip = text_string(&source->held), *end = skip + text_length(&source->held);
    for (; skip < end; skip += strlen(skip) + 1)
        source_warn(source, "skipped %s", skip);
    if (source->skips_held > MAX_HELD_SKIPS)
        source_warn(source, "skipped %" PRIu64 " more before its first summary",
                    source->skips_held - MAX_HELD_SKIPS);
}

/* Every byte has been split. */
static void finish(struct source *source)
{
    close_kind(source);
    if (source->status.link == LINK_FAILED)
        return;
    if (source->summaries)
        source_end(source, LINK_ENDED);
    else if (source->skips_held)
        source_fail(source, "holds no summary (%s)", text_string(&source->held));
    else
        source_fail(source, source->status.bytes_read ? "holds no summary" : "is empty");
}

static enum reader_step take_piece(struct source *source, const struct piece *piece,
                                   struct source_event *event)
{
    if (!piece->summary) {
        report_skip(source, piece);
        source->began_ns = source->fetched_ns;
        return STEP_AGAIN;
    }
    if (!source->summaries++)
        report_held_skips(source);
    event->arrival = (struct arrival){
        .summary = piece->summary,
        .json = piece->json,
        .json_length = piece->json_length,
        .recorded = !source->status.live,
        .received_ns = source->fetched_ns,
        .late_ns = piece->late_ns + source->fetched_ns - source->began_ns,
    };
    source->began_ns = source->fetched_ns;
    return STEP_EVENT;
}

static bool split(struct source *source, struct piece *piece)
{
    json_arena_begin();
    bool found = splitter_next(&source->splitter, piece);
    json_arena_end();
    return found;
}

enum reader_step reader_step(struct source *source, struct source_event *event)
{
    if (take_problem(source, event))
        return STEP_EVENT;
    if (!source->kind)
        return STEP_IDLE;
    struct piece piece;
    if (source->status.link != LINK_FAILED && split(source, &piece))
        return take_piece(source, &piece, event);
    if (source->exhausted) {
        finish(source);
        return STEP_AGAIN;
    }
    if (source->stopped && !source->kind->stop)
        return STEP_IDLE;
    source->waiting = !source->kind->fetch(source);
    return source->waiting && !text_length(&source->problems) ? STEP_IDLE : STEP_AGAIN;
}
