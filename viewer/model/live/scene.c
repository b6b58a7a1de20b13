/* What the viewer is looking at. */
#include "viewer/model/live/scene.h"

#include "viewer/base/or_die.h"
#include "viewer/model/live/merge.h"

bool sight_is_live(const struct sight *sight)
{
    return sight->state == PROCESS_RUNNING || sight->state == PROCESS_STALLED;
}

bool sight_looks_stale(const struct sight *sight)
{
    return !sight->recorded && !sight_is_live(sight);
}

bool sight_is_replayed(const struct sight *sight)
{
    return sight->recorded && sight->state == PROCESS_RUNNING;
}

static bool sight_is_troubled(const struct sight *sight)
{
    return sight->state != PROCESS_RUNNING && sight->state != PROCESS_EXITED;
}

const struct row *row_find(const struct figures *figures, uint64_t id)
{
    ARRAY_FOR_EACH (row, &figures->rows)
        if (row->id == id)
            return row;
    return NULL;
}

void scene_choose_process(struct scene *scene, uint64_t id)
{
    scene->process_id = id;
    scene->successor_id = 0;
}

void scene_hear(struct scene *scene, const struct fleet *fleet, const struct process *process,
                bool is_new)
{
    if (is_new)
        scene->figured_key = 0; /* room may have been made by dropping what the figures borrow */
    if (!scene->process_id || process->id == scene->process_id) {
        scene_choose_process(scene, process->id);
        return;
    }
    const struct process *shown = is_new ? fleet_find(fleet, scene->process_id) : NULL;
    if (shown && strcmp(shown->summary->name, process->summary->name) == 0 &&
        strcmp(shown->summary->host, process->summary->host) == 0)
        scene->successor_id = process->id;
}

const struct row *scene_choose_tree(struct scene *scene, enum tree_kind tree, const struct row *row)
{
    struct figures *figures = &scene->figures;
    while (row && row->first_context == NO_INDEX)
        row = &figures->rows.items[row->first_child];
    uint32_t context = row ? row->first_context : NO_INDEX;
    struct figures_request request = figures->request;
    request.tree = scene->tree = tree;
    or_die(figures_compute(figures, figures->summary, request));
    return context == NO_INDEX ? NULL
                               : &figures->rows.items[figures->row_of_context.items[context]];
}

void scene_choose_next_thread(struct scene *scene)
{
    const struct summary *summary = scene->figures.summary;
    uint32_t shown = scene->figures.request.thread;
    uint32_t next = shown == NO_INDEX ? 0 : shown + 1;
    scene->thread_key =
        next < summary->threads.count ? merge_thread_key(&summary->threads.items[next]) : 0;
}

bool scene_request(const struct scene *scene, const struct summary *summary,
                   struct figures_request *request)
{
    *request = (struct figures_request){scene->tree, NO_INDEX, scene->speedup};
    for (uint32_t i = 0; scene->thread_key && i < summary->threads.count; i++)
        if (merge_thread_key(&summary->threads.items[i]) == scene->thread_key)
            request->thread = i;
    return !scene->thread_key || request->thread != NO_INDEX;
}

void scene_choose_span(struct scene *scene, enum span span)
{
    scene->span = span;
    scene->span_choice = span == SPAN_RUN ? SPAN_CHOICE_RUN : SPAN_CHOICE_RECENT;
}

enum span scene_span_of(const struct scene *scene, const struct sight *sight)
{
    if (scene->span_choice == SPAN_CHOICE_BY_STATE)
        return process_state_is_ended(sight->state) ? SPAN_RUN : SPAN_RECENT;
    return scene->span_choice == SPAN_CHOICE_RUN ? SPAN_RUN : SPAN_RECENT;
}

uint32_t scene_loop(const struct scene *scene)
{
    const struct summary *summary = scene->figures.summary;
    uint32_t thread = scene->figures.request.thread;
    bool is_loop = thread != NO_INDEX && summary->threads.items[thread].marks_frames;
    return is_loop ? thread : headline_loop(summary);
}

bool scene_is_peer(const struct scene *scene, const struct sight *sight)
{
    return strcmp(sight->summary->name, scene->sight.summary->name) == 0;
}

size_t scene_others_in_trouble(const struct scene *scene)
{
    size_t count = 0;
    ARRAY_FOR_EACH (sight, &scene->sights)
        count += sight->id != scene->sight.id && sight_is_troubled(sight);
    return count;
}

/* Falls back on the first process when the chosen one has been dropped. */
static void find_chosen(struct scene *scene)
{
    scene->position = 0;
    for (size_t i = 0; i < scene->sights.count; i++)
        if (scene->sights.items[i].id == scene->process_id)
            scene->position = i;
    scene->sight = scene->sights.items[scene->position];
    scene->process_id = scene->sight.id;
}

static void merge_peers(struct scene *scene)
{
    ARRAY(struct merge_part) parts = {0};
    ARRAY_FOR_EACH (sight, &scene->sights) {
        if (!scene_is_peer(scene, sight))
            continue;
        *or_die(array_push(&parts)) = (struct merge_part){sight->summary, sight_is_live(sight)};
        scene->stale &= sight_looks_stale(sight);
        if (sight_is_live(sight))
            scene->span = scene_span_of(scene, sight);
    }
    scene->sum = merge_summaries(parts.items, parts.count);
    array_free(&parts);
}

/* Most updates come from other processes' news, or from the clock, and change no figure. */
static void update_figures(struct scene *scene)
{
    const struct summary *summary = scene->sum ? scene->sum : scene->sight.summary;
    struct figures_request request, made = scene->figures.request;
    if (!scene_request(scene, summary, &request))
        scene->thread_key = 0;
    uint64_t key = scene->sum ? 0 : hash_number(scene->sight.id, scene->sight.time);
    if (!key || key != scene->figured_key || request.thread != made.thread ||
        request.speedup != made.speedup)
        or_die(figures_compute(&scene->figures, summary, request));
    scene->figured_key = key;
}

bool scene_update(struct scene *scene, const struct timeline *timeline, uint64_t now_ns)
{
    summary_free(scene->sum);
    scene->sum = NULL;
    scene->sights.count = 0;
    ARRAY_FOR_EACH (process, &timeline->fleet.processes) {
        struct sight sight;
        if (timeline_sight(timeline, (*process)->id, now_ns, &sight))
            *or_die(array_push(&scene->sights)) = sight;
    }
    scene->present = scene->sights.count > 0;
    if (!scene->present)
        return false;

    find_chosen(scene);
    bool restarted =
        scene->successor_id && !timeline->paused && process_state_is_ended(scene->sight.state);
    if (restarted) {
        scene_choose_process(scene, scene->successor_id);
        find_chosen(scene);
    }
    scene->span = scene_span_of(scene, &scene->sight);
    scene->stale = sight_looks_stale(&scene->sight);
    scene->peer_count = 0;
    ARRAY_FOR_EACH (sight, &scene->sights)
        scene->peer_count += scene_is_peer(scene, sight);
    if (scene->merged)
        merge_peers(scene);
    update_figures(scene);
    return restarted;
}

void scene_free(struct scene *scene)
{
    array_free(&scene->sights);
    figures_free(&scene->figures);
    summary_free(scene->sum);
}
