/* Follows each run's stalls from summary to summary, and picks its very slow frames. */
#include "viewer/model/alerts.h"

#include "protocol/figures.h"
#include "viewer/base/or_die.h"

#include <math.h>
#include <sys/param.h>

#define SECOND_NS UINT64_C(1000000000)
#define PERIOD_NS (SUMMARY_PERIOD_MS * SECOND_NS / 1000)
/* The time in which a program connects, or a backlog is read, or a slow frame is reported. */
#define GRACE_NS (2 * SECOND_NS)
/* The time for which a run may go on in another file. The recorder forgets it after a minute. */
#define NEXT_FILE_NS (30 * SECOND_NS)

#define CAUSE_IS_NEWS_AFTER_MS 600000

/* Times are the run's uptime. */
struct stall {
    uint32_t tid;
    char *group; /* NULL for the silence of a whole process */
    uint64_t from_ns, last_seen_ns;
    bool follows; /* it came with another, which stands for both */
    unsigned others;
    bool told, ended;
};

struct watched_run {
    ARRAY(struct stall) stalls;
    struct map frames; /* the ids of the slow ones in its latest summary */
    bool crash_told;
};

/* What the machine does to all its programs comes out of one budget. */
static struct alert_budget *budget_of(struct alerts *alerts, const struct alert *alert)
{
    const struct summary *summary = alert->process->summary;
    enum alert_kind kind = alert->kind == ALERT_STALL_END ? ALERT_STALL : alert->kind;
    bool by_machine =
        kind == ALERT_STALL ? !alert->group : alert->frame && slow_frame_is_disturbed(alert->frame);
    uint64_t host = hash_text(0, summary->host);
    return alert_budget_of(&alerts->budgets,
                           by_machine ? host : hash_number(hash_text(host, summary->name), kind));
}

/* A cause that has not been told lately has a second budget, which a flood of another leaves. */
static bool spend(struct alerts *alerts, const struct alert *alert)
{
    const struct summary *summary = alert->process->summary;
    int64_t now_ms = (int64_t)summary->time_ms;
    bool spent = alert_budget_spend(budget_of(alerts, alert), now_ms, alert->length_ms);
    if (alert->kind != ALERT_SLOW_FRAME || slow_frame_is_disturbed(alert->frame) ||
        !alert->frame->scopes.count)
        return spent;
    uint64_t program = hash_text(hash_text(ALERT_SLOW_FRAME + 1, summary->host), summary->name);
    uint64_t cause = program;
    for (uint32_t path = alert->frame->scopes.items->path; path != NO_INDEX;
         path = summary->paths.items[path].parent)
        cause = hash_text(cause, summary->paths.items[path].name);
    spent = spent || (now_ms >= alert_budget_of(&alerts->budgets, cause)->full_ms &&
                      alert_budget_spend(alert_budget_of(&alerts->budgets, program), now_ms, NAN));
    if (spent)
        alert_budget_of(&alerts->budgets, cause)->full_ms = now_ms + CAUSE_IS_NEWS_AFTER_MS;
    return spent;
}

static bool tell_if_affordable(struct alerts *alerts, struct alert alert)
{
    if (!spend(alerts, &alert))
        return false;
    struct alert_budget *budget = budget_of(alerts, &alert);
    alert.left_out = budget->left_out;
    budget->left_out = 0;
    alerts->tell(alerts->context, &alert);
    return true;
}

static void tell_or_count(struct alerts *alerts, struct alert alert)
{
    if (tell_if_affordable(alerts, alert))
        return;
    budget_of(alerts, &alert)->left_out++;
    alerts->budgets.left_out++;
}

static struct alert alert_of_stall(const struct process *process, const struct stall *stall)
{
    return (struct alert){.kind = ALERT_STALL,
                          .process = process,
                          .time_ms = summary_unix_ms(process->summary, stall->from_ns),
                          .length_ms = (double)(stall->last_seen_ns - stall->from_ns) / 1e6,
                          .tid = stall->tid,
                          .group = stall->group,
                          .others = stall->others};
}

static uint64_t stalled_ns(const struct summary *summary, const struct summary_stack *stack)
{
    return MIN(summary_stack_stall_ns(stack), summary->uptime_ns);
}

static uint32_t innermost_path(const struct summary_stack *stack)
{
    return stack->scopes.count ? stack->scopes.items[stack->scopes.count - 1].path : NO_INDEX;
}

/* A suspended fiber has no tid, and is known by its loop. With no stack, it is a silence. */
static bool is_stall_of(const struct stall *stall, const struct summary *summary,
                        const struct summary_stack *stack)
{
    if (!stack || !stall->group)
        return !stack && !stall->group;
    return stall->tid == stack->tid &&
           (stack->tid || strcmp(stall->group, summary->threads.items[stack->thread].name) == 0);
}

/* A thread that has moved on and stalled again has a stall that began after we last looked. */
static struct stall *find_stall(struct watched_run *run, const struct summary *summary,
                                const struct summary_stack *stack, uint64_t from_ns)
{
    ARRAY_FOR_EACH (stall, &run->stalls)
        if (is_stall_of(stall, summary, stack) && !stall->ended && from_ns <= stall->last_seen_ns)
            return stall;
    return NULL;
}

static void note_stalls(struct watched_run *run, const struct summary *summary)
{
    struct map leaders = {0}; /* from a group and a scope to the first new stall there */
    ARRAY_FOR_EACH (stack, &summary->stacks) {
        if (!summary_stack_stalled(summary, stack))
            continue;
        uint64_t now_ns = summary->uptime_ns, from_ns = now_ns - stalled_ns(summary, stack);
        struct stall *known = find_stall(run, summary, stack, from_ns);
        if (known) {
            known->last_seen_ns = now_ns;
            continue;
        }
        /* After the process was stopped, every thread looks stalled until it has run again. */
        if (summary->window_ns >= GRACE_NS)
            continue;
        uint64_t key = hash_number(hash_number(0, stack->thread), innermost_path(stack));
        const uint64_t *leader = map_find(&leaders, key);
        if (leader)
            run->stalls.items[*leader].others++;
        else
            or_die(map_put(&leaders, key, run->stalls.count));
        char *group = or_die(strdup(summary->threads.items[stack->thread].name));
        *or_die(array_push(&run->stalls)) =
            (struct stall){stack->tid, group, from_ns, now_ns, .follows = leader != NULL};
    }
    map_free(&leaders);
}

/* Whether a frame lasted as the stall did. The ends of a silence are known only roughly. */
static bool is_frame_of(const struct summary *summary, const struct summary_slow_frame *frame,
                        const struct stall *stall)
{
    bool same_thread = !stall->group || loop_is_requests(summary, frame->thread) ||
                       strcmp(summary->threads.items[frame->thread].name, stall->group) == 0;
    return same_thread && frame->uptime_ns + SECOND_NS >= stall->last_seen_ns &&
           frame->uptime_ns <= stall->from_ns + SECOND_NS + frame->length_ns &&
           frame->length_ns >= SECOND_NS;
}

/* Without a frame, all that is known is that it lasted until it was last seen. */
static void end_stall(struct alerts *alerts, const struct process *process, struct stall *stall)
{
    const struct summary *summary = process->summary;
    if (!stall->tid)
        stall->last_seen_ns = MAX(stall->from_ns + PERIOD_NS, summary->uptime_ns) - PERIOD_NS;
    struct alert alert = alert_of_stall(process, stall);
    alert.kind = ALERT_STALL_END;
    alert.time_ms = (int64_t)summary->time_ms;
    ARRAY_FOR_EACH (frame, &summary->slow_frames)
        if (is_frame_of(summary, frame, stall) && !alert.frame)
            alert.frame = frame;
    if (alert.frame) {
        alert.time_ms = summary_unix_ms(summary, alert.frame->uptime_ns);
        alert.length_ms = (double)slow_frame_ns(alert.frame) / 1e6;
    }
    stall->ended = true;
    if (stall->told)
        alerts->tell(alerts->context, &alert);
    else if (!stall->follows)
        tell_or_count(alerts, alert);
}

/* One that the budget refuses is tried again as it grows, so a deadlock is always told. */
static void tell_stalls(struct alerts *alerts, const struct process *process)
{
    const struct summary *summary = process->summary;
    struct watched_run *run = process->data;
    ARRAY_FOR_EACH (stall, &run->stalls)
        if (!stall->ended && (!stall->group || stall->last_seen_ns != summary->uptime_ns))
            end_stall(alerts, process, stall);
    ARRAY_FOR_EACH (stack, &summary->stacks) {
        struct stall *stall = find_stall(run, summary, stack, 0);
        if (!stall || stall->told || stall->follows)
            continue;
        struct alert alert = alert_of_stall(process, stall);
        alert.stack = stack;
        stall->told = tell_if_affordable(alerts, alert);
    }
}

static void forget_ended_stalls(struct watched_run *run, uint64_t now_ns)
{
    size_t kept = 0;
    ARRAY_FOR_EACH (stall, &run->stalls) {
        if (stall->ended && stall->last_seen_ns + GRACE_NS < now_ns)
            free(stall->group);
        else
            run->stalls.items[kept++] = *stall;
    }
    run->stalls.count = kept;
}

static bool was_stall(const struct process *process, const struct summary_slow_frame *frame)
{
    const struct watched_run *run = process->data;
    ARRAY_FOR_EACH (stall, &run->stalls)
        if (stall->ended && is_frame_of(process->summary, frame, stall))
            return true;
    return false;
}

static void tell_slow_frames(struct alerts *alerts, const struct process *process, bool is_first)
{
    const struct summary *summary = process->summary;
    struct watched_run *run = process->data;
    struct map known = run->frames;
    run->frames = (struct map){0};
    ARRAY_FOR_EACH (frame, &summary->slow_frames) {
        or_die(map_put(&run->frames, frame->id, 0));
        if (map_find(&known, frame->id))
            continue;
        bool is_old = frame->uptime_ns + summary->window_ns + GRACE_NS < summary->uptime_ns;
        if ((is_first && is_old && !process->recorded) || !slow_frame_is_very_slow(frame) ||
            was_stall(process, frame) || slow_frame_repeats_request(summary, frame))
            continue;
        tell_or_count(alerts, (struct alert){ALERT_SLOW_FRAME, process,
                                             summary_unix_ms(summary, frame->uptime_ns),
                                             (double)slow_frame_ns(frame) / 1e6, .frame = frame});
    }
    map_free(&known);
}

void alerts_take_summary(struct alerts *alerts, struct process *process)
{
    if (!process)
        return;
    bool is_first = !process->data;
    if (is_first)
        process->data = or_die(calloc(1, sizeof(struct watched_run)));
    struct watched_run *run = process->data;
    run->crash_told = false; /* it was only cut off */
    note_stalls(run, process->summary);
    tell_stalls(alerts, process);
    tell_slow_frames(alerts, process, is_first);
    forget_ended_stalls(run, process->summary->uptime_ns);
}

void alerts_release(void *unused, void *data)
{
    (void)unused;
    struct watched_run *run = data;
    ARRAY_FOR_EACH (stall, &run->stalls)
        free(stall->group);
    array_free(&run->stalls);
    map_free(&run->frames);
    free(run);
}

static void tell_silence(struct alerts *alerts, const struct process *process, uint64_t now_ns)
{
    struct watched_run *run = process->data;
    uint64_t from_ns = process->summary->uptime_ns;
    struct stall *stall = find_stall(run, process->summary, NULL, from_ns);
    if (!stall)
        *(stall = or_die(array_push(&run->stalls))) = (struct stall){.from_ns = from_ns};
    stall->last_seen_ns = from_ns + (now_ns - process->heard_ns);
    stall->told = stall->told || tell_if_affordable(alerts, alert_of_stall(process, stall));
}

static void tell_crash(struct alerts *alerts, const struct process *process)
{
    const struct summary *summary = process->summary;
    struct alert alert = {ALERT_CRASH, process, (int64_t)summary->time_ms, .length_ms = NAN};
    ARRAY_FOR_EACH (stack, &summary->stacks) {
        double ms = (double)stalled_ns(summary, stack) / 1e6;
        if (!summary_stack_stalled(summary, stack) || ms <= alert.length_ms)
            continue;
        alert.length_ms = ms;
        alert.stack = stack;
        alert.tid = stack->tid;
        alert.group = summary->threads.items[stack->thread].name;
    }
    tell_or_count(alerts, alert);
}

void alerts_check_fleet(struct alerts *alerts, struct fleet *fleet, bool finished, uint64_t now_ns)
{
    ARRAY_FOR_EACH (each, &fleet->processes) {
        const struct process *process = *each;
        struct watched_run *run = process->data;
        /* After we were held up ourselves, what a process sent meanwhile may still be queued. */
        bool too_soon = (process->resumed_ns && now_ns < process->resumed_ns + GRACE_NS) ||
                        (process->recorded && now_ns < process->heard_ns + NEXT_FILE_NS);
        if (!run || (too_soon && !finished) || summary_is_child(process->summary))
            continue;
        enum process_state state = process_state(process, now_ns);
        if (process->pid_lives && (state == PROCESS_SILENT || state == PROCESS_GONE)) {
            if (!too_soon)
                tell_silence(alerts, process, now_ns);
        } else if (state == PROCESS_GONE && !run->crash_told) {
            run->crash_told = true;
            tell_crash(alerts, process);
        }
    }
}
