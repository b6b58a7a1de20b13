/* The report as JSON. Scripts are written against these names: add to them, but change none. */
#include "viewer/export/json.h"
#include "viewer/export/report.h"
#include "viewer/model/scope_list.h"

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
    json_add_number(object, "uncapped_fps", loop.uncapped_fps);
    json_add_bool(object, "capped", loop.capped);
    json_add_number(object, "frame_ms", loop.frame_ms);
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
    json_add_string(process, "build", *summary->build ? summary->build : NULL);
    json_add_string(process, "run", summary->run);
    json_add_string(process, "clock", summary->clock);
    json_add_bool(process, "paused", summary->paused);
    json_add_bool(process, "single_threaded", summary->single_threaded);
    json_add_number(process, "time_ms", (double)summary->time_ms);
    add_ms(process, "uptime_ms", summary->uptime_ns);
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

static void add_loops(cJSON *loops, const struct summary *summary)
{
    for (uint32_t thread = 0; thread < summary->threads.count; thread++) {
        if (!summary->threads.items[thread].marks_frames)
            continue;
        cJSON *loop = json_add_object(loops, NULL);
        add_thread(loop, "thread", summary, thread);
        add_frames(loop, summary, thread, SPAN_RUN);
        add_frames(json_add_object(loop, "recent"), summary, thread, SPAN_RECENT);
    }
}

static void add_columns(cJSON *object, const struct row_figures *figures)
{
    for (enum column_id column = COLUMN_NAME + 1; column < COLUMN_END; column++)
        json_add_number(object, columns[column].key, column_value(column, figures));
}

static void add_scope(cJSON *scope, const struct summary *summary, const struct row *row)
{
    const struct summary_path *path = &summary->paths.items[row->path];
    add_path(scope, summary, row->path);
    json_add_bool(scope, "idle", row->idle);
    add_thread(scope, "loop", summary, row->loop);
    json_add_string(scope, "file", path->file);
    json_add_number(scope, "line", path->file ? (double)path->line : NAN);
    add_columns(scope, &row->in[SPAN_RUN]);
    add_columns(json_add_object(scope, "recent"), &row->in[SPAN_RECENT]);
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

static void add_blames(cJSON *object, const struct summary *summary, const summary_blames *blames)
{
    cJSON *scopes = json_add_array(object, "scopes");
    ARRAY_FOR_EACH (blame, blames) {
        cJSON *scope = json_add_object(scopes, NULL);
        add_path(scope, summary, blame->path);
        add_ms(scope, "self_ms", blame->self_ns);
        add_ms(scope, "usual_ms", blame->usual_ns);
    }
}

static void add_slow_frame(cJSON *item, const struct summary *summary,
                           const struct summary_slow_frame *frame)
{
    double age_ms = ((double)summary->uptime_ns - (double)frame->uptime_ns) / 1e6;
    json_add_number(item, "id", (double)frame->id);
    add_thread(item, "thread", summary, frame->thread);
    json_add_number(item, "time_ms", round((double)summary->time_ms - age_ms));
    add_ms(item, "uptime_ms", frame->uptime_ns);
    add_ms(item, "frame_ms", frame->length_ns);
    add_ms(item, "work_ms", frame->work_ns);
    add_ms(item, "usual_work_ms", frame->usual_work_ns);
    add_ms(item, "cpu_ms", frame->cpu_ns);
    json_add_string(item, "activity", slow_frame_activity(frame));
    cJSON *tags = json_add_object(item, "tags");
    ARRAY_FOR_EACH (tag, &frame->tags)
        json_add_string(tags, summary->tags.items[*tag].key, summary->tags.items[*tag].value);
    add_blames(item, summary, &frame->scopes);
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
    add_blames(item, summary, &situation->scopes);
}

static void add_tags_and_gauges(cJSON *process, const struct summary *summary)
{
    cJSON *tags = json_add_object(process, "tags");
    ARRAY_FOR_EACH (tag, &summary->tags)
        if (tag->current)
            json_add_string(tags, tag->key, tag->value);

    cJSON *gauges = json_add_array(process, "gauges");
    ARRAY_FOR_EACH (gauge, &summary->gauges) {
        cJSON *item = json_add_object(gauges, NULL);
        json_add_string(item, "path", gauge->name);
        json_add_number(item, "value", gauge->value);
    }
}

static void print_process(const struct report_entry *entry, FILE *out)
{
    const struct summary *summary = entry->figures.summary;
    cJSON *process = json_new();
    add_identity(process, summary, entry->state);
    add_headline(process, summary, SPAN_RUN);
    cJSON *recent = json_add_object(process, "recent");
    add_ms(recent, "window_ms", summary->window_ns);
    add_headline(recent, summary, SPAN_RECENT);
    add_losses(process, summary);
    add_loops(json_add_array(process, "loops"), summary);

    cJSON *scopes = json_add_array(process, "scopes");
    ARRAY_FOR_EACH (row, &entry->order)
        add_scope(json_add_object(scopes, NULL), summary, &entry->figures.rows.items[*row]);
    cJSON *open = json_add_array(process, "open");
    ARRAY_FOR_EACH (stack, &summary->stacks)
        add_open_scopes(open, summary, stack);
    json_add_number(process, "slow_frame_count", (double)summary->slow_frame_count);
    cJSON *slow_frames = json_add_array(process, "slow_frames");
    ARRAY_FOR_EACH (frame, &summary->slow_frames)
        add_slow_frame(json_add_object(slow_frames, NULL), summary, frame);
    cJSON *situations = json_add_array(process, "situations");
    ARRAY_FOR_EACH (situation, &summary->situations)
        add_situation(json_add_object(situations, NULL), summary, situation);
    add_tags_and_gauges(process, summary);
    json_print(process, out);
}

static void begin(FILE *out)
{
    fputs("{\"processes\": [\n", out);
}

const struct report_format report_json = {"json", begin, print_process, ",\n", "]}\n"};
