/* Alerts as sentences and as JSON. */
#include "viewer/export/alert_line.h"

#include "protocol/report/findings.h"
#include "protocol/report/stall.h"
#include "viewer/base/datetime.h"
#include "viewer/export/console.h"
#include "viewer/export/report_json.h"
#include "viewer/model/names.h"

#include <inttypes.h>

enum {
    SHOWN_FUNCTIONS = 3
};

/* Adds a phrase after a separator, unless it is empty, and frees it. */
static void add_phrase(const char *separator, struct text *phrase, struct text *out)
{
    if (text_length(phrase))
        text_addf(out, "%s%s", separator, text_string(phrase));
    text_free(phrase);
}

static void write_stack(const struct summary *summary, const struct summary_stack *stack,
                        struct text *out)
{
    if (stack->scopes.count)
        summary_path_write(summary, stack->scopes.items[stack->scopes.count - 1].path, out);
    else
        text_add(out, "no scope");
    struct text phrase = {0};
    stall_wait_write(summary, stack, &phrase);
    add_phrase(", ", &phrase, out);
    stall_functions_write(stack, SHOWN_FUNCTIONS, &phrase);
    add_phrase(", at ", &phrase, out);
}

static void write_frame_cause(const struct summary *summary, const struct summary_slow_frame *frame,
                              struct text *out)
{
    slow_frame_cause_write(summary, frame, out);
    if (slow_frame_cause(frame) && !slow_frame_is_disturbed(frame))
        text_addf(out, ", %s", slow_frame_why(frame));
    struct text phrase = {0};
    if (slow_frame_cause(frame))
        slow_frame_functions_write(frame, SHOWN_FUNCTIONS, &phrase);
    add_phrase(", at ", &phrase, out);
    ARRAY_FOR_EACH (tag, &frame->tags)
        text_addf(out, ", %s=%s", summary->tags.items[*tag].key, summary->tags.items[*tag].value);
    if (frame->detail.notes.count)
        text_addf(out, ", note: %s", frame->detail.notes.items[0]);
}

static void write_thread(const struct alert *alert, struct text *out)
{
    if (alert->tid)
        text_addf(out, "%s %u", alert->group, alert->tid);
    else if (alert->group)
        text_addf(out, "%s " SUSPENDED_FIBER_NAME, alert->group);
    else
        text_add(out, "the whole process");
    if (alert->others)
        text_addf(out, " and %u more", alert->others);
}

static void write_stall(const struct alert *alert, struct text *out)
{
    write_thread(alert, out);
    text_add(out, alert->stack ? " for " : " has sent nothing for ");
    duration_write(alert->length_ms, out);
    text_add(out, alert->stack ? " in " : ": it is stopped, or has called exec");
    if (alert->stack)
        write_stack(alert->process->summary, alert->stack, out);
}

static void write_stall_end(const struct alert *alert, struct text *out)
{
    write_thread(alert, out);
    text_add(out, alert->frame ? " after " : " after at least ");
    duration_write(alert->length_ms, out);
    text_add(out, alert->frame ? ": " : "");
    if (alert->frame)
        write_frame_cause(alert->process->summary, alert->frame, out);
}

static void write_slow_frame(const struct alert *alert, struct text *out)
{
    const struct summary *summary = alert->process->summary;
    const struct summary_slow_frame *frame = alert->frame;
    if (loop_is_requests(summary, frame->thread))
        summary_path_write(summary, frame->request, out);
    else
        text_add(out, summary->threads.items[frame->thread].name);
    findings_write_ns(" took ", slow_frame_ns(frame), out);
    findings_write_ns(" (usually ", slow_frame_usual_ns(frame), out);
    text_add(out, "): ");
    write_frame_cause(summary, frame, out);
}

/* Its open scopes are up to half a second old, so only a stall says where it was. */
static void write_crash(const struct alert *alert, struct text *out)
{
    const struct process *process = alert->process;
    if (process->recorded)
        text_add(out, "its recording ends with no last summary");
    else
        text_add(out, process->vanished ? "it crashed or was killed"
                                        : "it crashed, was killed or is cut off");
    findings_write_ns(", after ", process->summary->uptime_ns, out);
    text_add(out, alert->stack ? "; stalled then: " : "");
    if (alert->stack)
        write_stall(alert, out);
}

static const struct {
    const char *event, *words;
    void (*write)(const struct alert *alert, struct text *out);
} kinds[] = {
    [ALERT_STALL] = {"stall", "stall", write_stall},
    [ALERT_STALL_END] = {"stall_end", "stall ended", write_stall_end},
    [ALERT_SLOW_FRAME] = {"slow_frame", NULL, write_slow_frame},
    [ALERT_CRASH] = {"crash", "gone", write_crash},
};

static void write_message(const struct alert *alert, struct text *out)
{
    if (kinds[alert->kind].words)
        text_addf(out, "%s: ", kinds[alert->kind].words);
    else
        text_addf(out, "slow %s: ", loop_noun(alert->process->summary, alert->frame->thread));
    kinds[alert->kind].write(alert, out);
}

void alert_print(const struct alert *alert, FILE *out)
{
    const struct summary *summary = alert->process->summary;
    struct text line = {0};
    datetime_write(alert->time_ms, &line);
    text_addf(&line, "  %s on %s%s%s, pid %u: ", summary->name, summary->host,
              *summary->build ? ", build " : "", summary->build, summary->pid);
    write_message(alert, &line);
    if (alert->left_out)
        text_addf(&line, " (%" PRIu64 " earlier left out)", alert->left_out);
    console_line(out, "%s", text_string(&line));
    text_free(&line);
}

/* The scope to blame, or NULL. */
static const char *cause_path(const struct alert *alert, struct text *buffer)
{
    const struct summary *summary = alert->process->summary;
    const struct summary_stack *stack = alert->stack;
    if (stack && stack->scopes.count)
        return path_string(summary, stack->scopes.items[stack->scopes.count - 1].path, buffer);
    const struct summary_blame *cause = alert->frame ? slow_frame_cause(alert->frame) : NULL;
    return cause ? path_string(summary, cause->path, buffer) : NULL;
}

void alert_print_json(const struct alert *alert, FILE *out)
{
    const struct summary *summary = alert->process->summary;
    struct text time = {0}, path = {0}, message = {0};
    datetime_write_utc(alert->time_ms, &time);
    write_message(alert, &message);
    cJSON *object = json_new();
    json_add_string(object, "event", kinds[alert->kind].event);
    json_add_string(object, "time", text_string(&time));
    json_add_string(object, "name", summary->name);
    json_add_string(object, "host", summary->host);
    json_add_string(object, "build", *summary->build ? summary->build : NULL);
    json_add_number(object, "pid", summary->pid);
    json_add_string(object, "uid", summary->run);
    json_add_string(object, "message", text_string(&message));
    json_add_number(object, "length_ms", alert->length_ms);
    json_add_string(object, "path", cause_path(alert, &path));
    json_add_number(object, "left_out", (double)alert->left_out);
    if (alert->group) {
        json_add_string(object, "thread", alert->group);
        json_add_number(object, "tid", alert->tid);
        json_add_number(object, "threads", 1.0 + alert->others);
    }
    if (alert->frame)
        report_json_add_slow_frame(json_add_object(object, "slow_frame"), summary, alert->frame);
    json_print_line(object, out);
    text_free(&time);
    text_free(&path);
    text_free(&message);
}
