/* The table of runs, and their states. */
#include "viewer/model/fleet.h"

#include "viewer/base/or_die.h"
#include "viewer/model/lateness.h"
#include "viewer/model/slow_details.h"

/* When one generation of `absent` has this many runs, the one before it is forgotten. */
enum {
    GENERATION_RUNS = 4 * FLEET_MAX_PROCESSES
};

static const uint64_t silent_after_ns = 2000000000;
static const uint64_t gone_after_ns = 30000000000;

uint64_t process_id(const struct summary *summary)
{
    return hash_text(0, summary->run);
}

static bool has_passed(uint64_t span_ns, uint64_t since_ns, uint64_t now_ns)
{
    return now_ns >= since_ns + span_ns;
}

enum process_state process_state(const struct process *process, uint64_t now_ns)
{
    if (process->summary->last)
        return PROCESS_EXITED;
    if (process->cut_short)
        return summary_stalled(process->summary) ? PROCESS_STALLED : PROCESS_RUNNING;
    /* A child leaves by _exit, which sends no last summary. */
    if (process->vanished)
        return summary_is_child(process->summary) ? PROCESS_EXITED : PROCESS_GONE;
    if (!process->recorded && has_passed(silent_after_ns, process->heard_ns, now_ns)) {
        if (summary_is_child(process->summary))
            return process->pid_lives ? PROCESS_SILENT : PROCESS_EXITED;
        bool gone = has_passed(gone_after_ns, process->heard_ns, now_ns) &&
                    has_passed(gone_after_ns, process->resumed_ns, now_ns);
        return gone ? PROCESS_GONE : PROCESS_SILENT;
    }
    return summary_stalled(process->summary) ? PROCESS_STALLED : PROCESS_RUNNING;
}

const char *process_state_name(enum process_state state)
{
    static const char *const names[] = {
        [PROCESS_RUNNING] = "running", [PROCESS_STALLED] = "stalled", [PROCESS_SILENT] = "silent",
        [PROCESS_EXITED] = "exited",   [PROCESS_GONE] = "gone",
    };
    return names[state];
}

const char *process_state_label(enum process_state state, const struct summary *summary)
{
    if (state == PROCESS_SILENT || !summary_is_child(summary))
        return process_state_name(state);
    return process_state_is_ended(state) ? "child done" : "child";
}

bool process_state_is_live(enum process_state state)
{
    return state == PROCESS_RUNNING || state == PROCESS_STALLED;
}

bool process_state_is_ended(enum process_state state)
{
    return state == PROCESS_EXITED || state == PROCESS_GONE;
}

bool process_has_ended(const struct process *process, uint64_t now_ns)
{
    return process_state_is_ended(process_state(process, now_ns));
}

struct process *fleet_find(const struct fleet *fleet, uint64_t id)
{
    const uint64_t *address = map_find(&fleet->by_id, id);
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the map holds numbers */
    return address ? (struct process *)(uintptr_t)*address : NULL;
}

/* NULL for a run that is new, or long forgotten. */
static const uint64_t *find_sequence(const struct fleet *fleet, uint64_t id)
{
    const struct process *process = fleet_find(fleet, id);
    if (process)
        return &process->summary->sequence;
    const uint64_t *sequence = map_find(&fleet->absent[0], id);
    return sequence ? sequence : map_find(&fleet->absent[1], id);
}

bool fleet_is_stale(const struct fleet *fleet, const struct summary *summary)
{
    const uint64_t *latest = find_sequence(fleet, process_id(summary));
    return latest && summary->sequence <= *latest;
}

/* So that a copy by a slower route is not taken for a new run. */
static void remember_absent(struct fleet *fleet, const struct summary *summary)
{
    if (fleet->absent[0].count == GENERATION_RUNS) {
        map_free(&fleet->absent[1]);
        fleet->absent[1] = fleet->absent[0];
        fleet->absent[0] = (struct map){0};
    }
    or_die(map_put(&fleet->absent[0], process_id(summary), summary->sequence));
}

static void process_free(const struct fleet *fleet, struct process *process)
{
    if (process->data)
        fleet->release(fleet->context, process->data);
    summary_free(process->summary);
    free(process);
}

static void drop(struct fleet *fleet, size_t index)
{
    struct process **slot = &fleet->processes.items[index], *process = *slot;
    memmove(slot, slot + 1, (--fleet->processes.count - index) * sizeof(struct process *));
    map_remove(&fleet->by_id, process->id);
    remember_absent(fleet, process->summary);
    process_free(fleet, process);
    fleet->dropped++;
}

void fleet_forget_ended(struct fleet *fleet, uint64_t unheard_ns, uint64_t now_ns)
{
    for (size_t i = fleet->processes.count; i--;) {
        const struct process *process = fleet->processes.items[i];
        if (has_passed(unheard_ns, process->heard_ns, now_ns) && process_has_ended(process, now_ns))
            drop(fleet, i);
    }
}

static bool make_room(struct fleet *fleet, uint64_t now_ns)
{
    if (fleet->unlimited || fleet->processes.count < FLEET_MAX_PROCESSES)
        return true;
    struct process **oldest = NULL;
    ARRAY_FOR_EACH (process, &fleet->processes)
        if ((!oldest || (*process)->heard_ns < (*oldest)->heard_ns) &&
            process_has_ended(*process, now_ns))
            oldest = process;
    if (oldest)
        drop(fleet, (size_t)(oldest - fleet->processes.items));
    return oldest;
}

static struct process *admit(struct fleet *fleet, const struct arrival *arrival)
{
    uint64_t id = process_id(arrival->summary);
    fleet->run_count += !find_sequence(fleet, id);
    if (!make_room(fleet, arrival->received_ns)) {
        remember_absent(fleet, arrival->summary);
        fleet->refused++;
        return NULL;
    }
    struct process *process = or_die(malloc(sizeof *process));
    *process = (struct process){.id = id, .number = fleet->run_count, .recorded = true};
    or_die(map_put(&fleet->by_id, id, (uintptr_t)process));
    *or_die(array_push(&fleet->processes)) = process;
    return process;
}

struct process *fleet_add(struct fleet *fleet, const struct arrival *arrival)
{
    struct process *process = fleet_find(fleet, process_id(arrival->summary));
    uint64_t late_ns = lateness_estimate_ns(fleet, process, arrival);
    if (fleet_is_stale(fleet, arrival->summary)) {
        /* The parts of a recording may come in any order. */
        if (process)
            slow_details_fill(process->summary, arrival->summary);
        process = NULL;
    } else if (process) {
        slow_details_fill(arrival->summary, process->summary);
    } else {
        process = admit(fleet, arrival);
    }
    if (!process) {
        summary_free(arrival->summary);
        return NULL;
    }
    if (process->recorded || !arrival->recorded)
        process->source = arrival->source;
    summary_free(process->summary);
    process->summary = arrival->summary;
    process->heard_ns = arrival->received_ns;
    process->recorded &= arrival->recorded; /* once heard live, it can fall silent */
    process->late_ns = process->recorded ? 0 : late_ns;
    process->vanished = false;
    return process;
}

void fleet_note_listening(struct fleet *fleet, uint64_t now_ns)
{
    if (fleet->listened_ns && has_passed(silent_after_ns, fleet->listened_ns, now_ns)) {
        ARRAY_FOR_EACH (process, &fleet->processes)
            if (!process_has_ended(*process, fleet->listened_ns))
                (*process)->resumed_ns = now_ns;
    }
    fleet->listened_ns = now_ns;
}

void fleet_free(struct fleet *fleet)
{
    ARRAY_FOR_EACH (process, &fleet->processes)
        process_free(fleet, *process);
    array_free(&fleet->processes);
    map_free(&fleet->by_id);
    map_free(&fleet->absent[0]);
    map_free(&fleet->absent[1]);
    *fleet = (struct fleet){0};
}
