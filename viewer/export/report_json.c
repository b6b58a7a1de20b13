/* The report as JSON. Scripts are written against these names: add to them, but change none. */
#include "viewer/export/report_json.h"

#include "viewer/base/or_die.h"
#include "viewer/export/report.h"
#include "viewer/model/names.h"

#include <math.h>

static void add_ms(cJSON *object, const char *key, uint64_t ns)
{
    json_add_number(object, key, (double)ns / 1e6);
}

static void add_path(cJSON *object, const struct summary *summary, uint32_t path)
{
    struct text whole = {0};
    json_add_string(object, "path", path_string(summary, path, &whole));
    text_free(&whole);
}

static void add_thread(cJSON *object, const char *key, const struct summary *summary,
                       uint32_t thread)
{
    json_add_string(object, key, thread == NO_INDEX ? NULL : summary->threads.items[thread].name);
}

static void add_frames(cJSON *object, const struct summary *summary, uint32_t thread,
                       enum span span)
{
    struct loop_figures loop = loop_figures(summary, thread, span);
    json_add_number(object, "frames", loop.frames);
    json_add_number(object, "fps", loop.fps);
    json_add_number(object, "per_second", loop.per_second);
    json_add_number(object, "uncapped_fps", loop.uncapped_fps);
    json_add_bool(object, "capped", loop.capped);
    json_add_number(object, "frame_ms", loop.frame_ms);
    json_add_number(object, "frame_p50_ms", loop.frame_p50_ms);
    json_add_number(object, "frame_p99_ms", loop.frame_p99_ms);
    json_add_number(object, "frame_p999_ms", loop.frame_p999_ms);
    json_add_number(object, "frame_max_ms", loop.frame_max_ms);
    json_add_number(object, "work_ms", loop.work_ms);
    json_add_number(object, "work_p50_ms", loop.p50_ms);
    json_add_number(object, "work_p99_ms", loop.p99_ms);
    json_add_number(object, "work_max_ms", loop.worst_ms);
    json_add_number(object, "busy_percent", loop.busy_percent);
}

static void add_identity(cJSON *process, const struct summary *summary, const char *state)
{
    json_add_string(process, "name", summary->name);
    json_add_number(process, "pid", summary->pid);
    json_add_string(process, "host", summary->host);
    json_add_string(process, "state", state);
    json_add_bool(process, "child", summary_is_child(summary));
    json_add_number(process, "parent_pid", summary->parent_pid ? (double)summary->parent_pid : NAN);
    json_add_string(process, "build", *summary->build ? summary->build : NULL);
    json_add_string(process, "run", summary->run);
    json_add_string(process, "clock", summary->clock);
    json_add_bool(process, "paused", summary->paused);
    json_add_bool(process, "single_threaded", summary->single_threaded);
    json_add_number(process, "time_ms", (double)summary->time_ms);
    add_ms(process, "uptime_ms", summary->uptime_ns);
    add_ms(process, "skipped_ms", summary->skipped_ns);
}

static void add_headline(cJSON *object, const struct summary *summary, enum span span)
{
    add_frames(object, summary, headline_loop(summary), span);
    json_add_number(object, "cost_percent", cost_percent(summary, span));
}

static void add_losses(cJSON *process, const struct summary *summary)
{
    json_add_number(process, "unbalanced", (double)summary->losses[LOSS_UNBALANCED]);
    json_add_bool(process, "overflowed", summary_overflowed(summary));
    cJSON *losses = json_add_object(process, "losses");
    for (enum loss loss = 0; loss < LOSS_COUNT; loss++)
        json_add_number(losses, loss_kinds[loss].key, (double)summary->losses[loss]);
}

static void add_worst_thread(cJSON *loop, const struct summary_member *member)
{
    if (!member->name) {
        json_add_string(loop, "worst_thread", NULL);
        return;
    }
    cJSON *worst = json_add_object(loop, "worst_thread");
    json_add_string(worst, "name", member->name);
    json_add_number(worst, "tid", member->tid);
    add_ms(worst, "work_ms", member->work_ns);
}

static void add_loops(cJSON *loops, const struct summary *summary)
{
    for (uint32_t thread = 0; thread < summary->threads.count; thread++) {
        const struct summary_thread *group = &summary->threads.items[thread];
        if (!group->marks_frames)
            continue;
        cJSON *loop = json_add_object(loops, NULL);
        add_thread(loop, "thread", summary, thread);
        json_add_string(loop, "kind", loop_noun(summary, thread));
        json_add_number(loop, "threads", group->members ? (double)group->members : NAN);
        json_add_bool(loop, "fibers", group->fibers);
        json_add_bool(loop, "paced", group->paced);
        json_add_bool(loop, "ended", loop_has_ended(summary, thread));
        json_add_string(loop, "health", loop_health_name(loop_health(summary, thread)));
        add_worst_thread(loop, &group->worst_member);
        add_frames(loop, summary, thread, SPAN_RUN);
        add_frames(json_add_object(loop, "recent"), summary, thread, SPAN_RECENT);
    }
}

static void add_columns(cJSON *object, const struct row_figures *figures)
{
    for (enum column_id column = COLUMN_NAME + 1; column < COLUMN_END; column++)
        json_add_number(object, columns[column].key, column_value(column, figures));
}

static void add_row_threads(cJSON *names, const struct figures *figures, const struct row *row)
{
    ARRAY(struct row_thread) threads = {0};
    or_die(array_resize(&threads, figures_row_threads(figures, row, SPAN_RUN, NULL, 0)));
    figures_row_threads(figures, row, SPAN_RUN, threads.items, threads.count);
    ARRAY_FOR_EACH (each, &threads)
        add_thread(names, NULL, figures->summary, each->thread);
    array_free(&threads);
}

static void add_scope(cJSON *scope, const struct report_entry *entry, const struct row *row)
{
    const struct summary *summary = entry->figures.summary;
    const struct summary_path *path = &summary->paths.items[row->path];
    struct text whole = {0};
    json_add_string(scope, "path", row_path_string(&entry->figures, row, &whole));
    text_free(&whole);
    json_add_bool(scope, "idle", row->idle);
    add_thread(scope, "loop", summary, row->loop);
    add_row_threads(json_add_array(scope, "threads"), &entry->figures, row);
    json_add_string(scope, "file", path->file);
    json_add_number(scope, "line", path->file ? (double)path->line : NAN);
    add_columns(scope, &row->in[SPAN_RUN]);
    add_columns(json_add_object(scope, "recent"), &row->in[SPAN_RECENT]);
}

/* A scope's functions lie among its children in the order, so they are first sorted out. */
static void add_rows(cJSON *process, const struct report_entry *entry)
{
    const struct row *rows = entry->figures.rows.items;
    ARRAY(row_order) functions = {0}; /* by row */
    or_die(array_resize(&functions, entry->figures.rows.count));
    uint32_t owner = 0;
    ARRAY_FOR_EACH (index, &entry->order) {
        if (rows[*index].kind != ROW_FUNCTION)
            continue;
        owner = rows[rows[*index].parent].kind == ROW_FUNCTION ? owner : rows[*index].parent;
        *or_die(array_push(&functions.items[owner])) = *index;
    }
    cJSON *scopes = json_add_array(process, "scopes");
    cJSON *threads = json_add_array(process, "unscoped_threads");
    ARRAY_FOR_EACH (index, &entry->order) {
        const struct row *row = &rows[*index];
        if (row->kind == ROW_FUNCTION)
            continue;
        cJSON *item = json_add_object(row->kind == ROW_SCOPE ? scopes : threads, NULL);
        if (row->kind == ROW_SCOPE)
            add_scope(item, entry, row);
        else
            report_json_add_unscoped_thread(item, row);
        report_json_add_functions(item, &entry->figures, row, &functions.items[*index]);
        array_free(&functions.items[*index]);
    }
    array_free(&functions);
}

static void add_open_scopes(cJSON *open, const struct summary *summary,
                            const struct summary_stack *stack)
{
    ARRAY_FOR_EACH (scope, &stack->scopes) {
        cJSON *item = json_add_object(open, NULL);
        add_thread(item, "thread", summary, stack->thread);
        json_add_number(item, "tid", stack->tid);
        add_path(item, summary, scope->path);
        add_ms(item, "age_ms", scope->age_ns);
        json_add_bool(item, "idle", scope->idle);
        json_add_bool(item, "stalled", summary_stack_stalled(summary, stack));
    }
}

static cJSON *add_blame(cJSON *scopes, const struct summary *summary,
                        const struct summary_blame *blame)
{
    cJSON *scope = json_add_object(scopes, NULL);
    add_path(scope, summary, blame->path);
    add_ms(scope, "self_ms", blame->self_ns);
    add_ms(scope, "usual_ms", blame->usual_ns);
    return scope;
}

static void add_causes(cJSON *scopes, const struct summary *summary,
                       const struct summary_slow_frame *frame)
{
    if (!slow_frame_cause(frame))
        return;
    ARRAY_FOR_EACH (blame, &frame->scopes) {
        cJSON *scope = add_blame(scopes, summary, blame);
        add_thread(scope, "thread", summary, blame_thread(frame, blame));
        json_add_string(scope, "role", blame_role_name(blame));
        json_add_number(scope, "count", blame_counts(blame).calls);
        json_add_number(scope, "usual_count", blame_counts(blame).usual_calls);
    }
}

static cJSON *add_gauge(cJSON *gauges, const struct summary_gauge *gauge)
{
    cJSON *item = json_add_object(gauges, NULL);
    json_add_string(item, "path", gauge->name);
    json_add_number(item, "value", gauge->value);
    return item;
}

static void add_detail(cJSON *item, const struct summary_detail *detail)
{
    cJSON *notes = json_add_array(item, "notes"), *gauges = json_add_array(item, "gauges");
    ARRAY_FOR_EACH (note, &detail->notes)
        json_add_string(notes, NULL, *note);
    ARRAY_FOR_EACH (gauge, &detail->gauges)
        add_gauge(gauges, gauge);
}

void report_json_add_slow_frame(cJSON *item, const struct summary *summary,
                                const struct summary_slow_frame *frame)
{
    json_add_number(item, "id", (double)frame->id);
    add_thread(item, "thread", summary, frame->thread);
    json_add_string(item, "kind", loop_noun(summary, frame->thread));
    struct text path = {0};
    bool is_request = loop_is_requests(summary, frame->thread);
    json_add_string(item, "request",
                    is_request ? path_string(summary, frame->request, &path) : NULL);
    text_free(&path);
    json_add_bool(item, "slow", !frame->only_worst);
    json_add_number(item, "time_ms", (double)summary_unix_ms(summary, frame->uptime_ns));
    add_ms(item, "uptime_ms", frame->uptime_ns);
    add_ms(item, "frame_ms", frame->length_ns);
    json_add_number(item, "usual_frame_ms",
                    frame->usual_length_ns ? (double)frame->usual_length_ns / 1e6 : NAN);
    add_ms(item, "work_ms", frame->work_ns);
    add_ms(item, "usual_work_ms", frame->usual_work_ns);
    add_ms(item, "cpu_ms", frame->cpu_ns);
    json_add_string(item, "activity", slow_frame_activity(frame));
    json_add_string(item, "off_cpu_reason", slow_frame_reason(frame));
    cJSON *tags = json_add_object(item, "tags");
    ARRAY_FOR_EACH (tag, &frame->tags)
        json_add_string(tags, summary->tags.items[*tag].key, summary->tags.items[*tag].value);
    add_causes(json_add_array(item, "scopes"), summary, frame);
    add_detail(item, &frame->detail);
    report_json_add_frame_functions(item, frame);
}

static void add_situation(cJSON *item, const struct summary *summary,
                          const struct summary_situation *situation)
{
    struct situation_figures figures = situation_figures(summary, situation);
    json_add_string(item, "key", summary->tags.items[situation->tag].key);
    json_add_string(item, "value", summary->tags.items[situation->tag].value);
    add_thread(item, "thread", summary, situation->thread);
    json_add_number(item, "frames", (double)situation->frames);
    json_add_number(item, "work_ms", figures.mean_ms);
    json_add_number(item, "work_max_ms", figures.worst_ms);
    json_add_number(item, "elsewhere_work_ms", figures.elsewhere_ms);
    cJSON *scopes = json_add_array(item, "scopes");
    ARRAY_FOR_EACH (blame, &situation->scopes)
        add_blame(scopes, summary, blame);
}

static void add_tags_and_gauges(cJSON *process, const struct summary *summary)
{
    cJSON *tags = json_add_object(process, "tags");
    ARRAY_FOR_EACH (tag, &summary->tags)
        if (tag->current)
            json_add_string(tags, tag->key, tag->value);

    cJSON *gauges = json_add_array(process, "gauges");
    ARRAY_FOR_EACH (gauge, &summary->gauges) {
        cJSON *item = add_gauge(gauges, gauge);
        json_add_number(item, "min", gauge->min);
        json_add_number(item, "max", gauge->max);
    }
}

static void print_process(const struct report_entry *entry, FILE *out)
{
    const struct summary *summary = entry->figures.summary;
    cJSON *process = json_new();
    add_identity(process, summary, entry->text.state);
    uint32_t headline = headline_loop(summary);
    add_thread(process, "loop", summary, headline);
    json_add_string(process, "kind", headline == NO_INDEX ? NULL : loop_noun(summary, headline));
    add_headline(process, summary, SPAN_RUN);
    cJSON *recent = json_add_object(process, "recent");
    add_ms(recent, "window_ms", summary->window_ns);
    add_headline(recent, summary, SPAN_RECENT);
    add_losses(process, summary);
    add_loops(json_add_array(process, "loops"), summary);

    add_rows(process, entry);
    report_json_add_stacks(process, summary);
    cJSON *open = json_add_array(process, "open");
    ARRAY_FOR_EACH (stack, &summary->stacks)
        add_open_scopes(open, summary, stack);
    json_add_number(process, "slow_frame_count", (double)summary->slow_frame_count);
    cJSON *slow_frames = json_add_array(process, "slow_frames");
    ARRAY_FOR_EACH (frame, &summary->slow_frames)
        report_json_add_slow_frame(json_add_object(slow_frames, NULL), summary, frame);
    cJSON *situations = json_add_array(process, "situations");
    ARRAY_FOR_EACH (situation, &summary->situations)
        add_situation(json_add_object(situations, NULL), summary, situation);
    add_tags_and_gauges(process, summary);
    json_print(process, out);
}

static void begin(const struct reported_run *runs, size_t count, FILE *out)
{
    (void)runs, (void)count;
    fputs("{\"processes\": [\n", out);
}

const struct report_format report_json = {"json", begin, print_process, ",\n", "]}\n"};
