/* What the viewer is looking at. */
#include "viewer/model/live/view_state.h"

#include "viewer/base/or_die.h"
#include "viewer/model/live/incident.h"
#include "viewer/model/live/merge.h"
#include "viewer/model/restart.h"

enum {
    QUICK_CONTEXTS = 4000 /* with more, making a second tree would hold up a key */
};

void view_state_choose_process(struct view_state *view, uint64_t id)
{
    view->process_id = id;
    view->successor_id = 0;
    view->is_unchosen = false;
    view->runs_at_choice = view->runs_heard;
}

/* Than a child that does one job; or than the master of a forking server, which only waits. */
static bool tells_more(const struct summary *summary, const struct summary *shown)
{
    return !summary_is_child(summary) &&
           (summary_is_child(shown) ||
            (summary->parent_pid == shown->pid && headline_loop(shown) == NO_INDEX &&
             headline_loop(summary) != NO_INDEX));
}

void view_state_note(struct view_state *view, const struct fleet *fleet,
                     const struct process *process, bool is_new)
{
    view->runs_heard = fleet->run_count;
    /* The fleet may have dropped the summary that the figures borrow. */
    if (is_new)
        figures_cache_invalidate(&view->cache);
    const struct process *shown = fleet_find(fleet, view->process_id);
    bool unchosen = !view->process_id || view->is_unchosen;
    if (!view->process_id || process->id == view->process_id ||
        (unchosen && shown && tells_more(process->summary, shown->summary))) {
        view_state_choose_process(view, process->id);
        view->is_unchosen = unchosen;
        return;
    }
    if (shown && process->number > view->runs_at_choice && restart_is_of(process, shown))
        view->successor_id = process->id;
}

static uint64_t figures_key_of(const struct process_view *process)
{
    return hash_number(process->id, process->time);
}

static void update_figures(struct view_state *view)
{
    const struct summary *summary = view->sum ? view->sum : view->process.summary;
    struct figures_request request;
    if (!view_state_request(view, summary, &request))
        view->thread_key = 0;
    uint64_t key = view->sum ? 0 : figures_key_of(&view->process);
    view->figures = figures_cache_get(&view->cache, key, summary, request);
    request.tree = TREE_FLAT;
    bool quick = summary->contexts.count <= QUICK_CONTEXTS ||
                 figures_cache_has(&view->cache, key, summary, request);
    view->by_scope = quick && view->tree != TREE_FLAT
                         ? figures_cache_get(&view->cache, key, summary, request)
                         : view->figures;
}

const struct row *view_state_choose_tree(struct view_state *view, enum tree_kind tree,
                                         const struct row *row)
{
    const struct figures *figures = view->figures;
    uint64_t id = row ? row->id : 0;
    while (row && row_is_estimate(row))
        row = row_parent(figures, row);
    while (row && row->first_context == NO_INDEX)
        row = row->first_child == NO_INDEX ? NULL : &figures->rows.items[row->first_child];
    uint32_t context = row ? row->first_context : NO_INDEX;
    view->tree = tree;
    update_figures(view);
    figures = view->figures;
    const struct row *same = row_find(figures, id);
    if (same || context == NO_INDEX)
        return same;
    return &figures->rows.items[figures->row_of_context.items[context]];
}

void view_state_choose_next_thread(struct view_state *view)
{
    const struct summary *summary = view->figures->summary;
    uint32_t shown = view->figures->request.thread;
    uint32_t next = shown == NO_INDEX ? 0 : shown + 1;
    view->thread_key =
        next < summary->threads.count ? merge_thread_key(&summary->threads.items[next]) : 0;
}

bool view_state_request(const struct view_state *view, const struct summary *summary,
                        struct figures_request *request)
{
    *request = (struct figures_request){view->tree, NO_INDEX, view->speedup, true};
    for (uint32_t i = 0; view->thread_key && i < summary->threads.count; i++)
        if (merge_thread_key(&summary->threads.items[i]) == view->thread_key)
            request->thread = i;
    return !view->thread_key || request->thread != NO_INDEX;
}

void view_state_choose_span(struct view_state *view, enum span span)
{
    view->span = span;
    view->span_choice = span == SPAN_RUN ? SPAN_CHOICE_RUN : SPAN_CHOICE_RECENT;
}

enum span view_state_span_of(const struct view_state *view, const struct process_view *process)
{
    if (view->span_choice == SPAN_CHOICE_BY_STATE)
        return process_state_is_ended(process->state) ? SPAN_RUN : SPAN_RECENT;
    return view->span_choice == SPAN_CHOICE_RUN ? SPAN_RUN : SPAN_RECENT;
}

uint32_t view_state_loop(const struct view_state *view)
{
    const struct summary *summary = view->figures->summary;
    uint32_t thread = view->figures->request.thread;
    bool is_loop = thread != NO_INDEX && summary->threads.items[thread].marks_frames;
    return is_loop ? thread : headline_loop(summary);
}

bool view_state_is_of_requests(const struct view_state *view)
{
    return loop_is_requests(view->figures->summary, view_state_loop(view));
}

const char *view_state_noun(const struct view_state *view)
{
    return loop_noun(view->figures->summary, view_state_loop(view));
}

bool view_state_has_several_threads(const struct view_state *view)
{
    const struct summary *summary = view->figures->summary;
    size_t count = 0;
    ARRAY_FOR_EACH (thread, &summary->threads)
        count += !thread->requests;
    uint32_t chosen = view->figures->request.thread;
    return count > 1 && (chosen == NO_INDEX || loop_is_requests(summary, chosen));
}

enum loop_health view_state_health(const struct view_state *view, uint32_t thread)
{
    bool runs = view->merged ? !view->stale : process_view_is_live(&view->process);
    return runs ? loop_health(view->figures->summary, thread) : LOOP_HEALTHY;
}

bool view_state_has_same_name(const struct view_state *view, const struct process_view *process)
{
    return strcmp(process->summary->name, view->process.summary->name) == 0 &&
           summary_is_child(process->summary) == summary_is_child(view->process.summary);
}

bool view_state_shows(const struct view_state *view, const struct process_view *process)
{
    return view->merged ? view_state_has_same_name(view, process) : process->id == view->process.id;
}

const struct process_view *view_state_most_notable(const struct view_state *view, bool of_all)
{
    const struct process_view *most = NULL;
    ARRAY_FOR_EACH (process, &view->processes)
        if ((of_all || view_state_shows(view, process)) && incident_outranks(process, most))
            most = process;
    return most;
}

size_t view_state_others_in_trouble(const struct view_state *view)
{
    size_t count = 0;
    ARRAY_FOR_EACH (process, &view->processes)
        count += process->id != view->process.id && process_view_is_troubled(process);
    return count;
}

/* Falls back on the first process when the chosen one has been dropped. */
static void find_chosen(struct view_state *view)
{
    view->position = 0;
    for (size_t i = 0; i < view->processes.count; i++)
        if (view->processes.items[i].id == view->process_id)
            view->position = i;
    view->process = view->processes.items[view->position];
    view->process_id = view->process.id;
}

static void merge_processes(struct view_state *view)
{
    ARRAY(struct merge_part) parts = {0};
    ARRAY_FOR_EACH (process, &view->processes) {
        if (!view_state_has_same_name(view, process))
            continue;
        *or_die(array_push(&parts)) =
            (struct merge_part){process->summary, process_view_is_live(process)};
        view->stale &= process_view_looks_stale(process);
        if (process_view_is_live(process))
            view->span = view_state_span_of(view, process);
    }
    view->sum = merge_summaries(parts.items, parts.count);
    array_free(&parts);
}

bool view_state_wants(const struct view_state *view, const struct playback *playback,
                      const struct summary *summary, struct figures_request *request)
{
    return !view->merged && !playback->paused && process_id(summary) == view->process_id &&
           view_state_request(view, summary, request);
}

void view_state_offer(struct view_state *view, const struct playback *playback,
                      struct figures *figures)
{
    struct process_view process;
    if (playback_view(playback, view->process_id, 0, &process) &&
        process.summary == figures->summary)
        figures_cache_swap(&view->cache, figures_key_of(&process), figures);
}

bool view_state_update(struct view_state *view, const struct playback *playback, uint64_t now_ns)
{
    summary_free(view->sum);
    view->sum = NULL;
    view->processes.count = 0;
    ARRAY_FOR_EACH (known, &playback->fleet.processes) {
        struct process_view process;
        if (!playback_view(playback, (*known)->id, now_ns, &process))
            continue;
        incident_find(&process, &view->seen);
        *or_die(array_push(&view->processes)) = process;
    }
    replicas_compare(view->processes.items, view->processes.count);
    view->present = view->processes.count > 0;
    if (!view->present)
        return false;

    find_chosen(view);
    bool restarted =
        view->successor_id && !playback->paused && process_state_is_ended(view->process.state);
    if (restarted) {
        view_state_choose_process(view, view->successor_id);
        find_chosen(view);
    }
    view->span = view_state_span_of(view, &view->process);
    view->stale = process_view_looks_stale(&view->process);
    view->same_name_count = 0;
    ARRAY_FOR_EACH (process, &view->processes)
        view->same_name_count += view_state_has_same_name(view, process);
    if (view->merged)
        merge_processes(view);
    update_figures(view);
    return restarted;
}

void view_state_free(struct view_state *view)
{
    array_free(&view->processes);
    map_free(&view->seen);
    figures_cache_free(&view->cache);
    summary_free(view->sum);
}
