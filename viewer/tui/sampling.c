/* The key that asks for call stacks to be sampled, and what the screen says of sampling. */
#include "viewer/base/or_die.h"
#include "viewer/base/sample_request.h"
#include "viewer/tui/action.h"
#include "viewer/tui/page.h"

static const uint64_t start_patience_ns = 4000000000;

static struct sampled_run *find_asked(const struct ui *ui, uint64_t id)
{
    ARRAY_FOR_EACH (asked, &ui->sampled)
        if (asked->id == id)
            return asked;
    return NULL;
}

/* By its latest summary, also while an earlier one is shown. NULL if it has ended. */
static const struct process *find_running(const struct ui *ui, uint64_t id)
{
    const struct process *process = fleet_find(&ui->playback.fleet, id);
    return process && !process_has_ended(process, ui->now_ns) ? process : NULL;
}

static void drop_asked(struct ui *ui, struct sampled_run *asked)
{
    *asked = ui->sampled.items[--ui->sampled.count];
}

void ui_sampled_runs_write(struct ui *ui, struct text *runs)
{
    for (size_t i = ui->sampled.count; i--;) {
        const struct process *process = find_running(ui, ui->sampled.items[i].id);
        if (process)
            text_addf(runs, "%s ", process->summary->run);
        else
            drop_asked(ui, &ui->sampled.items[i]);
    }
}

/* NULL if it can be asked. */
static const char *obstacle(const struct ui *ui, uint64_t id)
{
    const struct process *process = find_running(ui, id);
    if (!process)
        return "It has ended. PROF_SAMPLE=1 samples a program from its start.";
    if (process->recorded || process->source >= ui->links.count ||
        !ui->links.items[process->source].live)
        return "A recording cannot be asked to sample. Record with PROF_SAMPLE=1.";
    if (!ui->links.items[process->source].can_sample)
        return "Plain TCP cannot tell who asks for sampling: use ssh://, or PROF_SAMPLE=1.";
    if (!sample_request_allows(process->summary->run))
        return "Its run id is not one of libprof's, so it cannot be asked to sample.";
    if (ui->sampled.count == SAMPLE_REQUEST_MAX_RUNS)
        return "No more processes can be sampled at once. S on one of them stops it.";
    return NULL;
}

/* False if none of those that are shown had been asked. */
static bool stop_shown(struct ui *ui)
{
    size_t before = ui->sampled.count;
    ARRAY_FOR_EACH (process, &ui->view.processes)
        if (view_state_shows(&ui->view, process) && find_asked(ui, process->id))
            drop_asked(ui, find_asked(ui, process->id));
    return ui->sampled.count < before;
}

static struct label start_shown(struct ui *ui)
{
    const char *refusal = NULL;
    size_t before = ui->sampled.count;
    ARRAY_FOR_EACH (process, &ui->view.processes) {
        if (!view_state_shows(&ui->view, process))
            continue;
        if (obstacle(ui, process->id))
            refusal = obstacle(ui, process->id);
        else
            *or_die(array_push(&ui->sampled)) = (struct sampled_run){process->id, ui->now_ns};
    }
    if (ui->sampled.count == before)
        return label_format("%s", refusal);
    if (ui->view.merged)
        return label_format("Sampling %zu of %zu processes, until S again or until you quit.",
                            ui->sampled.count - before, ui->view.same_name_count);
    if (ui->view.process.summary->sampling)
        return label_format("It samples already, for PROF_SAMPLE or for another viewer.");
    return label_format("Sampling call stacks, until S again or until you quit.");
}

enum redo handle_sample(struct ui *ui, UNUSED int unused)
{
    if (ui_is_global(ui))
        ui_remark(ui, "S samples the process that is shown: show one first.");
    else if (stop_shown(ui))
        ui_remark(ui, "No longer asking for samples. Those taken so far stay.");
    else
        ui_remark(ui, start_shown(ui).text);
    return REDO_NOTHING;
}

bool sampling_can_start(const struct ui *ui)
{
    const struct process_view *process = &ui->view.process;
    return !process->summary->sampling && !find_asked(ui, process->id) &&
           !obstacle(ui, process->id);
}

bool sampling_is_out_of_reach(const struct ui *ui)
{
    return obstacle(ui, ui->view.process.id) && !find_asked(ui, ui->view.process.id);
}

void sampling_describe(const struct ui *ui, struct line *line)
{
    const struct process_view *process = &ui->view.process;
    if (process->summary->sampling && process_view_is_live(process))
        line_add(line, 3, STYLE_ACCENT, ", sampling");
    else if (find_asked(ui, process->id) && process_view_is_live(process))
        line_add(line, 3, STYLE_FAINT, ", asked to sample");
}

void sampling_paint_fault(const struct ui *ui, struct canvas *canvas)
{
    const struct process *running = find_running(ui, ui->view.process.id);
    const struct sampled_run *asked = find_asked(ui, ui->view.process.id);
    const char *fault = ui->view.process.summary->sampling_fault;
    if (!fault && asked && running && !running->summary->sampling &&
        running->heard_ns > asked->since_ns + start_patience_ns + running->late_ns)
        fault = "it has not started. The program's libprof, or a profview relay on the way, is too "
                "old, or the relay's standard input or source cannot carry the request.";
    if (!fault)
        return;
    canvas_put(canvas, STYLE_WARNING, "Sampling: ");
    canvas_wrap(canvas, STYLE_WARNING, fault);
}
