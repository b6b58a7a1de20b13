/* The kept slow frames in Chrome's trace event format, which Perfetto reads.
 *
 * The complete events of one thread must nest. But kept frames can overlap, as when many wait for
 * one lock, and so can two stretches of short calls. What does not nest goes to a further track of
 * the same thread. Times are whole microseconds, so that no rounding makes a call outlast its
 * caller. */
#include "viewer/base/or_die.h"
#include "viewer/export/report.h"
#include "viewer/export/report_json.h"

#include <sys/param.h>

enum {
    FIRST_MADE_UP_ID = 1 << 22, /* above any that Linux gives */
    MOST_TRACKS = 256,          /* of one thread; the library's 32 frames need far fewer */
};

/* Keys of entry->seen: the ids in use, in the lower half, and the latest that was made up. */
#define SEEN_PID (1ULL << 32)
#define SEEN_TID (2ULL << 32)
#define SEEN_MADE_UP 0

struct slice {
    uint64_t start_us, end_us;
    uint32_t depth;
};

struct track {
    uint32_t tid;
    const struct summary_slow_frame *frame; /* the latest to use it */
    uint64_t latest_start_us, latest_end_us;
    ARRAY(struct slice) open;
};

/* A thread, or a loop, whose track shows the frames themselves. */
struct owner {
    uint64_t key;
    const char *name;
    uint32_t tid; /* 0 for a loop */
};

struct trace {
    const struct summary *summary;
    struct map *seen;
    uint32_t pid;
    ARRAY(struct track) tracks;
    struct map track_of_key;
    FILE *out;
};

/* Readers know a process or thread by its id alone, which two hosts or two runs can share. */
static uint32_t unique_id(struct map *seen, uint64_t kind, uint32_t id)
{
    if (id && id < FIRST_MADE_UP_ID && !map_find(seen, kind | id)) {
        or_die(map_put(seen, kind | id, 0));
        return id;
    }
    const uint64_t *latest = map_find(seen, SEEN_MADE_UP);
    id = latest ? (uint32_t)*latest + 1 : FIRST_MADE_UP_ID;
    or_die(map_put(seen, SEEN_MADE_UP, id));
    return id;
}

static cJSON *event_new(const struct trace *trace, const char *phase, const char *name,
                        uint32_t tid)
{
    cJSON *event = json_new();
    json_add_string(event, "ph", phase);
    json_add_string(event, "name", name);
    json_add_number(event, "pid", trace->pid);
    json_add_number(event, "tid", tid);
    return event;
}

/* The process's name comes first, so every other event follows one. */
static void event_print(const struct trace *trace, cJSON *event)
{
    fputs(",", trace->out);
    json_print_line(event, trace->out);
}

static cJSON *name_new(const struct trace *trace, const char *kind, uint32_t tid, struct text *name)
{
    or_die(!name->failed);
    cJSON *event = event_new(trace, "M", kind, tid);
    json_add_string(json_add_object(event, "args"), "name", text_string(name));
    text_free(name);
    return event;
}

static struct track *track_of(struct trace *trace, const struct owner *owner, unsigned number)
{
    uint64_t key = hash_number(owner->key, number);
    const uint64_t *known = map_find(&trace->track_of_key, key);
    if (known && trace->tracks.items)
        return &trace->tracks.items[*known];
    or_die(map_put(&trace->track_of_key, key, trace->tracks.count));
    struct track *track = or_die(array_push(&trace->tracks));
    track->tid = unique_id(trace->seen, SEEN_TID, owner->tid);

    struct text name = {0};
    text_add(&name, owner->name);
    if (number > 1)
        text_addf(&name, " (%u)", number);
    event_print(trace, name_new(trace, "thread_name", track->tid, &name));
    return track;
}

static struct slice slice_of(const struct summary_slow_frame *frame, uint64_t start_ns,
                             uint64_t length_ns, uint32_t depth)
{
    uint64_t frame_ns = MIN(frame->length_ns, frame->uptime_ns);
    start_ns = MIN(start_ns, frame_ns);
    length_ns = MIN(length_ns, frame_ns - start_ns);
    start_ns += frame->uptime_ns - frame_ns;
    return (struct slice){start_ns / 1000, (start_ns + length_ns) / 1000, depth};
}

static bool track_takes(struct track *track, const struct summary_slow_frame *frame,
                        struct slice slice)
{
    if (slice.start_us < track->latest_start_us ||
        (track->frame != frame && slice_of(frame, 0, 0, 0).start_us < track->latest_end_us))
        return false;
    size_t depth = track->open.count;
    while (depth && track->open.items[depth - 1].end_us <= slice.start_us)
        depth--;
    const struct slice *around = depth ? &track->open.items[depth - 1] : NULL;
    if (around && (around->depth >= slice.depth || around->end_us < slice.end_us))
        return false;
    track->open.count = depth;
    *or_die(array_push(&track->open)) = slice;
    track->frame = frame;
    track->latest_start_us = slice.start_us;
    track->latest_end_us = MAX(track->latest_end_us, slice.end_us);
    return true;
}

/* On the owner's first track where it nests; NULL if there is none. */
static cJSON *slice_new(struct trace *trace, const struct owner *owner,
                        const struct summary_slow_frame *frame, struct slice slice,
                        const char *name)
{
    for (unsigned number = 1; number <= MOST_TRACKS; number++) {
        struct track *track = track_of(trace, owner, number);
        if (!track_takes(track, frame, slice))
            continue;
        cJSON *event = event_new(trace, "X", name, track->tid);
        json_add_number(event, "ts", (double)slice.start_us);
        json_add_number(event, "dur", (double)(slice.end_us - slice.start_us));
        return event;
    }
    return NULL;
}

static void print_lane(struct trace *trace, const struct summary_slow_frame *frame,
                       const struct summary_lane *lane)
{
    struct owner thread = {SEEN_TID | lane->tid, lane->name, lane->tid};
    ARRAY_FOR_EACH (call, &lane->calls) {
        struct slice slice = slice_of(frame, call->start_ns, call->length_ns, call->depth);
        cJSON *event =
            slice_new(trace, &thread, frame, slice, frame->detail.names.items[call->name]);
        if (!event)
            continue;
        json_add_string(event, "cat", call->idle ? "idle" : "scope");
        cJSON *arguments = json_add_object(event, "args");
        json_add_number(arguments, "id", (double)frame->id);
        json_add_number(arguments, "count", (double)MAX(call->count, 1));
        event_print(trace, event);
    }
}

static void print_frame(struct trace *trace, const struct summary_slow_frame *frame)
{
    const struct summary *summary = trace->summary;
    const char *noun = loop_noun(summary, frame->thread);
    struct text track = {0}, name = {0};
    text_addf(&track, "slow %ss", noun);
    if (!loop_is_requests(summary, frame->thread))
        text_addf(&track, " of %s", summary->threads.items[frame->thread].name);
    text_addf(&name, "%s %s: ", frame->only_worst ? "worst" : "slow", noun);
    slow_frame_cause_write(summary, frame, &name);
    or_die(!track.failed && !name.failed);

    struct owner loop = {frame->thread, text_string(&track), 0};
    struct slice whole = slice_of(frame, 0, frame->length_ns, 0);
    cJSON *event = slice_new(trace, &loop, frame, whole, text_string(&name));
    if (event) {
        json_add_string(event, "cat", noun);
        report_json_add_slow_frame(json_add_object(event, "args"), summary, frame);
        event_print(trace, event);
    }
    ARRAY_FOR_EACH (lane, &frame->detail.lanes)
        print_lane(trace, frame, lane);
    text_free(&track);
    text_free(&name);
}

static void print_process(const struct report_entry *entry, FILE *out)
{
    const struct summary *summary = entry->figures.summary;
    struct trace trace = {.summary = summary, .seen = entry->seen, .out = out};
    trace.pid = unique_id(entry->seen, SEEN_PID, summary->pid);
    struct text name = {0};
    text_addf(&name, "%s %u on %s", summary->name, summary->pid, summary->host);
    json_print_line(name_new(&trace, "process_name", trace.pid, &name), out);

    ARRAY_FOR_EACH (frame, &summary->slow_frames)
        print_frame(&trace, frame);
    ARRAY_FOR_EACH (track, &trace.tracks)
        array_free(&track->open);
    array_free(&trace.tracks);
    map_free(&trace.track_of_key);
}

static void begin(const struct reported_run *runs, size_t count, FILE *out)
{
    (void)runs, (void)count;
    fputs("{\"traceEvents\": [\n", out);
}

const struct report_format report_trace = {"trace", begin, print_process, ",", "]}\n"};
