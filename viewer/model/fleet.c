/* The processes that a viewer knows, and their states. */
#include "viewer/model/fleet.h"

#include "viewer/base/or_die.h"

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
    if (process->vanished)
        return PROCESS_GONE;
    if (!process->recorded && has_passed(silent_after_ns, process->heard_ns, now_ns)) {
        bool gone = has_passed(gone_after_ns, process->heard_ns, now_ns) &&
                    has_passed(gone_after_ns, process->awaited_ns, now_ns);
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

static void process_free(const struct fleet *fleet, struct process *process)
{
    if (!fleet->borrows)
        summary_free(process->summary);
    free(process);
}

struct process *fleet_find(const struct fleet *fleet, uint64_t id)
{
    const uint64_t *place = map_find(&fleet->places, id);
    return place ? fleet->processes.items[*place] : NULL;
}

bool process_state_is_ended(enum process_state state)
{
    return state == PROCESS_EXITED || state == PROCESS_GONE;
}

bool process_has_ended(const struct process *process, uint64_t now_ns)
{
    return process_state_is_ended(process_state(process, now_ns));
}

static bool drop_longest_gone(struct fleet *fleet, uint64_t unheard_ns, uint64_t now_ns)
{
    struct process **oldest = NULL;
    ARRAY_FOR_EACH (process, &fleet->processes)
        if ((!oldest || (*process)->heard_ns < (*oldest)->heard_ns) &&
            process_has_ended(*process, now_ns))
            oldest = process;
    if (!oldest || (unheard_ns && !has_passed(unheard_ns, (*oldest)->heard_ns, now_ns)))
        return false;

    map_remove(&fleet->places, (*oldest)->id);
    process_free(fleet, *oldest);
    struct process **items = fleet->processes.items;
    fleet->processes.count--;
    fleet->dropped++;
    for (size_t i = (size_t)(oldest - items); i < fleet->processes.count; i++) {
        items[i] = items[i + 1];
        or_die(map_put(&fleet->places, items[i]->id, i));
    }
    return true;
}

void fleet_forget_ended(struct fleet *fleet, uint64_t unheard_ns, uint64_t now_ns)
{
    while (drop_longest_gone(fleet, unheard_ns, now_ns))
        continue;
}

static struct process *admit(struct fleet *fleet, uint64_t id, uint64_t now_ns)
{
    if (fleet->processes.count >= FLEET_MAX_PROCESSES && !drop_longest_gone(fleet, 0, now_ns)) {
        fleet->refused++;
        return NULL;
    }
    struct process *process = or_die(malloc(sizeof *process));
    *process = (struct process){.id = id, .recorded = true};
    or_die(map_put(&fleet->places, id, fleet->processes.count));
    *or_die(array_push(&fleet->processes)) = process;
    return process;
}

struct process *fleet_add(struct fleet *fleet, struct summary *summary, bool recorded,
                          uint64_t now_ns)
{
    uint64_t id = process_id(summary);
    struct process *process = fleet_find(fleet, id);
    if (!process)
        process = admit(fleet, id, now_ns);
    if (!process || (process->summary && summary->sequence <= process->summary->sequence)) {
        summary_free(summary);
        return NULL;
    }
    if (!fleet->borrows)
        summary_free(process->summary);
    process->summary = summary;
    process->heard_ns = now_ns;
    process->recorded &= recorded; /* once heard live, it can fall silent */
    process->vanished = false;
    return process;
}

void fleet_attend(struct fleet *fleet, uint64_t now_ns)
{
    if (fleet->attended_ns && has_passed(silent_after_ns, fleet->attended_ns, now_ns)) {
        ARRAY_FOR_EACH (process, &fleet->processes)
            if (!process_has_ended(*process, fleet->attended_ns))
                (*process)->awaited_ns = now_ns;
    }
    fleet->attended_ns = now_ns;
}

void fleet_free(struct fleet *fleet)
{
    ARRAY_FOR_EACH (process, &fleet->processes)
        process_free(fleet, *process);
    array_free(&fleet->processes);
    map_free(&fleet->places);
    *fleet = (struct fleet){0};
}
