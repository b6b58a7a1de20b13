/* The wire format's fields. summary.schema.json says the same, and a test keeps them in step. */
#include "protocol/layout.h"

#include <sys/param.h>

/* clang-format off */
#define NEEDED(key, type, at) {key, FIELD_##type, offsetof(RECORD, at), .required = true}
#define OPTIONAL(key, type, at) {key, FIELD_##type, offsetof(RECORD, at), .required = false}
#define EXTREME(key, which, at) {key, FIELD_U64, offsetof(RECORD, at), .combine = COMBINE_##which}
#define NESTED(key, type, at, of) {key, FIELD_##type, offsetof(RECORD, at), .layout = &(of)}
#define RARE_LIST(key, at, of) {key, FIELD_LIST, offsetof(RECORD, at), .layout = &(of), .rare = true}
#define LAYOUT(form, fields) {FORM_##form, sizeof(RECORD), fields, COUNT_OF(fields)}

#define RECORD const char *
static const struct field text_fields[] = {{"text", FIELD_STRING, 0, .required = true}};
static const struct layout bare_text = LAYOUT(BARE, text_fields);
#undef RECORD

#define RECORD struct summary_path
static const struct field path_fields[] = {
    NEEDED("name", STRING, name),
    OPTIONAL("parent", INDEX, parent),
    OPTIONAL("file", STRING, file),
    OPTIONAL("line", U32, line),
};
static const struct layout path = LAYOUT(OBJECT, path_fields);
#undef RECORD

#define RECORD struct frame_counters
static const struct field frames_fields[] = {
    NEEDED("count", U64, work.count),
    NEEDED("length_ns", SUM, length_ns),
    NEEDED("work_ns", SUM, work.sum_ns),
    EXTREME("min_ns", MIN, work.min_ns),
    EXTREME("max_ns", MAX, work.max_ns),
    OPTIONAL("histogram", HISTOGRAM, work.histogram),
    EXTREME("max_length_ns", MAX, max_length_ns),
    OPTIONAL("length_histogram", HISTOGRAM, length_histogram),
    OPTIONAL("active_ns", SUM, active_ns),
};
static const struct layout frames = LAYOUT(OBJECT, frames_fields);
#undef RECORD

#define RECORD struct summary_member
static const struct field member_fields[] = {
    NEEDED("name", STRING, name),
    NEEDED("tid", U32, tid),
    NEEDED("work_ns", U64, work_ns),
    OPTIONAL("others_ns", U64, others_ns),
};
static const struct layout member = LAYOUT(OBJECT, member_fields);
#undef RECORD

#define RECORD struct summary_thread
static const struct field thread_fields[] = {
    NEEDED("name", STRING, name),
    OPTIONAL("marks_frames", BOOL, marks_frames),
    OPTIONAL("requests", BOOL, requests),
    OPTIONAL("paced", BOOL, paced),
    OPTIONAL("moves", BOOL, moves),
    OPTIONAL("on_main", BOOL, on_main),
    OPTIONAL("fibers", BOOL, fibers),
    OPTIONAL("alive", U32, alive),
    OPTIONAL("members", U32, members),
    OPTIONAL("pace_ns", U64, pace_ns),
    OPTIONAL("silent_ns", U64, silent_ns),
    NESTED("worst_member", RECORD, worst_member, member),
    OPTIONAL("latest_work", SINGLES, latest_work),
    OPTIONAL("latest_length", SINGLES, latest_length),
    NESTED("frames", RECORD, frames[SPAN_RUN], frames),
    NESTED("recent_frames", RECORD, frames[SPAN_RECENT], frames),
};
static const struct layout thread = LAYOUT(OBJECT, thread_fields);
#undef RECORD

/* By position, as these are most of a summary: with keys they take twice as long to parse. */
#define RECORD struct context_counters
static const struct field counters_fields[] = {
    OPTIONAL("count", U64, calls.count),
    OPTIONAL("self_ns", SUM, self_ns),
    OPTIONAL("sum_ns", SUM, calls.sum_ns),
    OPTIONAL("framed_count", U64, framed_count),
    OPTIONAL("framed_self_ns", SUM, framed_self_ns),
    OPTIONAL("histogram", HISTOGRAM, calls.histogram),
    EXTREME("min_ns", MIN, calls.min_ns),
    EXTREME("max_ns", MAX, calls.max_ns),
    OPTIONAL("suspended_ns", SUM, suspended_ns),
    OPTIONAL("suspended_self_ns", SUM, suspended_self_ns),
};
static const struct layout counters = LAYOUT(TUPLE, counters_fields);
#undef RECORD

#define RECORD struct summary_context
static const struct field context_fields[] = {
    NEEDED("path", U32, path),
    OPTIONAL("caller", INDEX, caller),
    OPTIONAL("thread", U32, thread),
    OPTIONAL("idle", BOOL, idle),
    OPTIONAL("request", BOOL, request),
    OPTIONAL("loop", U32, loop),
    NESTED("run", RECORD, in[SPAN_RUN], counters),
    NESTED("recent", RECORD, in[SPAN_RECENT], counters),
    OPTIONAL("early_count", U64, early.count),
    OPTIONAL("early_self_ns", SUM, early.self_ns),
    OPTIONAL("waiting", U64, waiting.count),
    OPTIONAL("waiting_ns", U64, waiting.mean_age_ns),
};
static const struct layout context = LAYOUT(OBJECT, context_fields);
#undef RECORD

#define RECORD struct summary_open_scope
static const struct field open_scope_fields[] = {
    NEEDED("path", U32, path),
    OPTIONAL("idle", BOOL, idle),
    NEEDED("age_ns", U64, age_ns),
};
static const struct layout open_scope = LAYOUT(OBJECT, open_scope_fields);
#undef RECORD

#define RECORD struct summary_stack
static const struct field stack_fields[] = {
    NEEDED("thread", U32, thread),
    NEEDED("tid", U32, tid),
    OPTIONAL("depth", U32, depth),
    OPTIONAL("quiet_ns", U64, quiet_ns),
    OPTIONAL("frame_work_ns", U64, frame_work_ns),
    NESTED("scopes", LIST, scopes, open_scope),
    RARE_LIST("functions", functions, bare_text),
    OPTIONAL("call", STRING, call),
    OPTIONAL("target", STRING, target),
    OPTIONAL("holder_tid", U32, holder_tid),
};
static const struct layout stack = LAYOUT(OBJECT, stack_fields);
#undef RECORD

#define RECORD struct summary_tag
static const struct field tag_fields[] = {
    NEEDED("key", STRING, key),
    NEEDED("value", STRING, value),
    OPTIONAL("current", BOOL, current),
};
static const struct layout tag = LAYOUT(OBJECT, tag_fields);
#undef RECORD

#define RECORD struct summary_blame
static const struct field blame_fields[] = {
    NEEDED("path", U32, path),
    NEEDED("self_ns", U64, self_ns),
    NEEDED("usual_ns", U64, usual_ns),
    OPTIONAL("role", U32, role),
    OPTIONAL("thread", U32, thread),
    OPTIONAL("count", U64, count),
    OPTIONAL("usual_count", U64, usual_count),
};
static const struct layout blame = LAYOUT(TUPLE, blame_fields);
#undef RECORD

#define RECORD uint32_t
static const struct field tag_index_fields[] = {{"tag", FIELD_U32, 0, .required = true}};
static const struct layout tag_index = LAYOUT(BARE, tag_index_fields);
#undef RECORD

#define RECORD struct summary_gauge
static const struct field gauge_fields[] = {
    NEEDED("name", STRING, name),
    OPTIONAL("value", REAL, value),
    OPTIONAL("min", REAL, min),
    OPTIONAL("max", REAL, max),
};
static const struct layout gauge = LAYOUT(OBJECT, gauge_fields);
#undef RECORD

#define RECORD struct summary_call
static const struct field call_fields[] = {
    NEEDED("name", U32, name),
    NEEDED("depth", U32, depth),
    NEEDED("start_ns", U64, start_ns),
    NEEDED("length_ns", U64, length_ns),
    OPTIONAL("count", U64, count),
    OPTIONAL("idle", U32, idle),
};
static const struct layout call = LAYOUT(TUPLE, call_fields);
#undef RECORD

#define RECORD struct summary_lane
static const struct field lane_fields[] = {
    NEEDED("name", STRING, name),
    NEEDED("tid", U32, tid),
    NESTED("calls", LIST, calls, call),
};
static const struct layout lane = LAYOUT(OBJECT, lane_fields);
#undef RECORD

#define RECORD struct summary_frame_function
static const struct field frame_function_fields[] = {
    NEEDED("name", U32, name),
    NEEDED("depth", U32, depth),
    NEEDED("total_ns", U64, total_ns),
    OPTIONAL("self_ns", U64, self_ns),
};
static const struct layout frame_function = LAYOUT(TUPLE, frame_function_fields);
#undef RECORD

#define RECORD struct summary_detail
static const struct field detail_fields[] = {
    NESTED("notes", LIST, notes, bare_text),
    NESTED("gauges", LIST, gauges, gauge),
    NESTED("names", LIST, names, bare_text),
    NESTED("lanes", LIST, lanes, lane),
    RARE_LIST("functions", functions, frame_function),
};
static const struct layout detail = LAYOUT(OBJECT, detail_fields);
#undef RECORD

#define RECORD struct summary_slow_frame
static const struct field slow_frame_fields[] = {
    NEEDED("id", U64, id),
    NEEDED("thread", U32, thread),
    NEEDED("uptime_ns", U64, uptime_ns),
    NEEDED("length_ns", U64, length_ns),
    NEEDED("work_ns", U64, work_ns),
    NEEDED("usual_work_ns", U64, usual_work_ns),
    NEEDED("cpu_ns", U64, cpu_ns),
    NESTED("tags", LIST, tags, tag_index),
    NESTED("scopes", LIST, scopes, blame),
    OPTIONAL("request", U32, request),
    OPTIONAL("reason", U32, reason),
    OPTIONAL("usual_length_ns", U64, usual_length_ns),
    OPTIONAL("only_worst", BOOL, only_worst),
    OPTIONAL("repeats_request", BOOL, repeats_request),
    NESTED("detail", RECORD, detail, detail),
};
static const struct layout slow_frame = LAYOUT(OBJECT, slow_frame_fields);
#undef RECORD

#define RECORD struct summary_situation
static const struct field situation_fields[] = {
    NEEDED("tag", U32, tag),
    NEEDED("thread", U32, thread),
    NEEDED("frames", U64, frames),
    NEEDED("work_ns", SUM, work_ns),
    NEEDED("worst_ns", U64, worst_ns),
    NESTED("scopes", LIST, scopes, blame),
};
static const struct layout situation = LAYOUT(OBJECT, situation_fields);
#undef RECORD

#define RECORD struct summary_sample
static const struct field sample_fields[] = {
    NEEDED("function", U32, function),
    OPTIONAL("caller", U32, caller),
    OPTIONAL("context", U32, context),
    OPTIONAL("thread", U32, thread),
    OPTIONAL("self_ns", U64, self_ns[SPAN_RUN]),
    OPTIONAL("recent_self_ns", U64, self_ns[SPAN_RECENT]),
    OPTIONAL("unframed_ns", U64, unframed_ns),
};
static const struct layout sample = LAYOUT(TUPLE, sample_fields);
#undef RECORD

#define RECORD struct summary
static const struct field summary_fields[] = {
    NEEDED("name", STRING, name),
    NEEDED("host", STRING, host),
    NEEDED("pid", U32, pid),
    NEEDED("build", STRING, build),
    NEEDED("run", STRING, run),
    NEEDED("sequence", U64, sequence),
    NEEDED("time_ms", U64, time_ms),
    NEEDED("uptime_ns", U64, uptime_ns),
    NEEDED("window_ns", U64, window_ns),
    NEEDED("last", BOOL, last),
    OPTIONAL("paused", BOOL, paused),
    OPTIONAL("sampling", BOOL, sampling),
    OPTIONAL("sampled_ns", U64, sampled_ns),
    OPTIONAL("sampling_fault", STRING, sampling_fault),
    NEEDED("clock", STRING, clock),
    OPTIONAL("parent_pid", U32, parent_pid),
    OPTIONAL("pid_space", U64, pid_space),
    OPTIONAL("cost_ns", U64, cost_ns[SPAN_RUN]),
    OPTIONAL("recent_cost_ns", U64, cost_ns[SPAN_RECENT]),
    OPTIONAL("single_threaded", BOOL, single_threaded),
    OPTIONAL("losses", LOSSES, losses),
    OPTIONAL("slow_frame_count", U64, slow_frame_count),
    OPTIONAL("core_wait_ns", U64, core_wait_ns),
    NESTED("threads", LIST, threads, thread),
    NESTED("paths", LIST, paths, path),
    NESTED("contexts", LIST, contexts, context),
    NESTED("stacks", LIST, stacks, stack),
    NESTED("tags", LIST, tags, tag),
    NESTED("slow_frames", LIST, slow_frames, slow_frame),
    NESTED("situations", LIST, situations, situation),
    NESTED("gauges", LIST, gauges, gauge),
    RARE_LIST("functions", functions, bare_text),
    RARE_LIST("samples", samples, sample),
};
const struct layout summary_layout = LAYOUT(OBJECT, summary_fields);
/* clang-format on */

/* A record of counters starts with its count, and has no minimum while that is 0.
 * Inlined and unrolled, the loop costs no more than additions written out by name. */
__attribute__((always_inline)) static inline void
combine_counters(const struct layout *layout, void *sum, const void *more, int sign)
{
    bool sum_is_empty = !*(const uint64_t *)sum, more_is_empty = !*(const uint64_t *)more;
#pragma GCC unroll 32
    for (size_t i = 0; i < layout->field_count; i++) {
        const struct field *field = &layout->fields[i];
        uint64_t *total = (void *)((char *)sum + field->offset);
        const uint64_t *part = (const void *)((const char *)more + field->offset);
        if (field->type == FIELD_SUM)
            *(double *)total += sign * *(const double *)part;
        else if (field->type == FIELD_U64 && field->combine == COMBINE_ADD)
            *total += (uint64_t)sign * *part;
        else if (field->combine == COMBINE_MAX && sign > 0)
            *total = MAX(*total, *part);
        else if (field->combine == COMBINE_MIN && sign > 0 && !more_is_empty)
            *total = sum_is_empty ? *part : MIN(*total, *part);
    }
}

void frame_counters_add(struct frame_counters *sum, const struct frame_counters *more)
{
    combine_counters(&frames, sum, more, 1);
}

void context_counters_add(struct context_counters *sum, const struct context_counters *more)
{
    combine_counters(&counters, sum, more, 1);
}

void context_counters_subtract(struct context_counters *sum, const struct context_counters *part)
{
    combine_counters(&counters, sum, part, -1);
}
