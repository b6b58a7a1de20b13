/* Lets brief threads share their counters, one after another. */
#include "libprof/measure/shared_thread.h"

#include "libprof/base/free_list.h"
#include "libprof/base/guard.h"
#include "libprof/base/name.h"
#include "libprof/measure/cost.h"
#include "libprof/measure/fiber.h"
#include "libprof/measure/request.h"
#include "libprof/measure/resync.h"
#include "libprof/measure/scope.h"
#include "protocol/containers/map.h"

#include <errno.h>
#include <sys/prctl.h>

enum {
    KINDS = 256,
    NAMES = 16,
    BRIEF_MS = 250,
    FEW_REQUESTS = 4,
    ENOUGH_BRIEF = 8,    /* threads of a kind, before they share */
    AFTER_UNLIKE = 1024, /* so many more */
    CHECKED = 16, /* one thread in so many makes the system calls that rarely tell anything */
    CHECKED_AFTER_LATE = 256,
    TIGHT_PERCENT = 40, /* of the budget, like the next */
    MOST_PERCENT = 70,
};

/* Threads with one stem and one first scope. Any thread writes it, and may take it for another. */
static struct kind {
    uint64_t key;
    int brief;
} kinds[KINDS];

static struct free_list parked[NAMES]; /* by a hash of the name's stem */
static THREAD_LOCAL uint64_t own_key;  /* of its kind; 0 if it did not begin with a scope */

void shared_threads_after_fork(void)
{
    memset(parked, 0, sizeof parked);
    own_key = 0;
}

static uint64_t hash_name(const char name[THREAD_NAME_SIZE])
{
    uint64_t words[2];
    memcpy(words, name, sizeof words);
    return hash_number(words[0], words[1]);
}

static uint64_t hash_stem(const char name[THREAD_NAME_SIZE])
{
    char stem[THREAD_NAME_SIZE];
    memcpy(stem, name, sizeof stem);
    name_to_stem(stem);
    return hash_name(stem);
}

static void read_name(char name[THREAD_NAME_SIZE])
{
    int error = errno; /* a sandbox may refuse the call */
    prctl(PR_GET_NAME, name);
    errno = error;
}

static bool has_left_group(const struct thread_run *run)
{
    char name[THREAD_NAME_SIZE] = "";
    read_name(name);
    return hash_stem(name) != hash_stem(run->first_name);
}

/* Threads whose names differ by a number go by their stem. */
static void add_name(struct thread_run *run, const char name[THREAD_NAME_SIZE])
{
    if (run->renamed || hash_name(name) == hash_name(run->first_name))
        return;
    memcpy(run->later_name, name, THREAD_NAME_SIZE);
    name_to_stem(run->later_name);
    STORE_RELEASE(run->renamed, true);
}

static int count_of_kind(void)
{
    const struct kind *kind = &kinds[own_key % KINDS];
    return own_key && LOAD(kind->key) == own_key ? LOAD(kind->brief) : 0;
}

static void set_count_of_kind(int brief)
{
    if (!own_key)
        return;
    STORE(kinds[own_key % KINDS].key, own_key);
    STORE(kinds[own_key % KINDS].brief, brief);
}

static bool is_checked(const struct thread_run *run)
{
    return run->adoptions % CHECKED == 0;
}

/* A new thread has used next to no CPU time, unless its kind does much before its first scope. */
static void restart_requests(struct thread *thread)
{
    struct thread_run *run = &thread->run;
    struct cpu_meter *meter = &run->requests->cpu;
    run->requests_before = run->requests->totals.count;
    if (!is_checked(run) && !run->late_starts) {
        cpu_meter_start_at_birth(meter, &thread->tree);
        return;
    }
    cpu_meter_start(meter, &thread->tree);
    bool is_late = meter->cpu_ns > clock_ns(call_period(0));
    run->late_starts = is_late ? CHECKED_AFTER_LATE : run->late_starts - (run->late_starts > 0);
}

/* The time since the thread before it ended is nobody's. */
static void take_over(struct thread *thread, uint64_t now)
{
    unsigned depth = 0;
    thread_hold(thread, thread->top);
    STORE(thread->last, resync_if_stale(thread, &depth, now));
    STORE(thread->stack->start, thread->last);
    thread_identify(thread);
    thread->run.name_due = thread->run.born + clock_facts.ticks_per_ms;
    if (thread->run.requests)
        restart_requests(thread);
    STORE_RELEASE(thread->state, THREAD_LIVE);
    thread_release(thread, 0);
}

/* If a signal handler's scope registers the thread meanwhile, the collector finds that one gone. */
bool shared_thread_adopt(const void *site)
{
    uint64_t start = clock_ticks();
    if (thread_has_retired() || thread_wants_signal_stack() || fiber_current())
        return false;
    char name[THREAD_NAME_SIZE] = "";
    read_name(name);
    uint64_t stem = hash_stem(name);
    own_key = hash_number(stem, (uintptr_t)site);
    struct thread *thread =
        count_of_kind() >= ENOUGH_BRIEF ? thread_take_from(&parked[stem % NAMES]) : NULL;
    if (!thread)
        return false;
    if (hash_stem(thread->run.first_name) != stem) {
        thread_hand_over(thread);
        return false;
    }
    add_name(&thread->run, name);
    int error = errno;
    take_over(thread, start);
    errno = error;
    thread_self = thread;
    cost_add_since(start, 0, 1);
    return true;
}

/* A brief thread could not prove to be slower than the others. */
static bool is_brief(const struct thread *thread)
{
    const struct thread_run *run = &thread->run;
    return !run->requests || run->requests->totals.count - run->requests_before < FEW_REQUESTS ||
           thread_profile_time(thread) - run->born < BRIEF_MS * clock_facts.ticks_per_ms;
}

/* Histograms widen with use, and shrink only when the counters are made anew. */
static bool is_worth_its_memory(const struct thread_run *run)
{
    return budget_percent_taken(BUDGET_COUNTERS) <
           (run->adoptions < CHECKED ? MOST_PERCENT : TIGHT_PERCENT);
}

/* The collector goes by the id of a thread that has had a slow request, or has been sampled. */
static bool is_fit_to_share(const struct thread *thread)
{
    const struct thread_run *run = &thread->run;
    return thread->top == thread_token(thread, 0) && is_brief(thread) && !run->runs_fibers &&
           !run->has_reported && !run->has_signal_stack && !run->outlives_destructors &&
           !run->has_outgrown && is_worth_its_memory(run);
}

bool shared_thread_park(void)
{
    uint64_t start = clock_ticks();
    struct thread *thread = thread_self;
    if (!own_key)
        return false;
    struct thread_run *run = &thread->run;
    if (run->loop || (run->renamed && !run->is_shared) ||
        (is_checked(run) && has_left_group(run))) {
        set_count_of_kind(-AFTER_UNLIKE);
        return false;
    }
    if (!is_fit_to_share(thread))
        return false;
    int count = count_of_kind();
    if (count < ENOUGH_BRIEF) {
        set_count_of_kind(count + 1);
        return false;
    }
    run->adoptions += run->is_shared;
    STORE(run->is_shared, true);
    cost_add_since(start, 0, 1);
    thread_detach();
    STORE_RELEASE(thread->state, THREAD_PARKED);
    free_list_give(&parked[hash_stem(run->first_name) % NAMES], &thread->link);
    return true;
}

void shared_thread_review(struct thread *thread, bool looks_at_name)
{
    bool renamed = looks_at_name && has_left_group(&thread->run);
    if (renamed)
        set_count_of_kind(-AFTER_UNLIKE);
    thread->run.has_outgrown |= renamed || !is_brief(thread);
    if (shared_thread_must_leave(thread))
        thread_shut_fast_path(thread);
}

/* The program holds tokens of the open scopes, so those go along. */
static void move_scopes(struct thread *from, struct thread *to, unsigned depth)
{
    uint32_t token_number = from->token_number;
    STORE(from->token_number, to->token_number);
    STORE(to->token_number, token_number);
    thread_hold(to, thread_token(to, 0));
    STORE(to->run.offset, from->run.offset);
    STORE(to->last, from->last);
    for (unsigned i = 1; i <= depth; i++) {
        STORE(to->stack[i].context, from->stack[i].context);
        STORE(to->stack[i].start, from->stack[i].start);
        context_mark_dirty(thread_context(from, i));
    }
    thread_enter_again(to, to->tree.root, 0, depth);
    if (from->run.request)
        request_move(from, to, depth);
    thread_release(to, depth);
}

void shared_thread_leave(bool is_unlike)
{
    uint64_t start = clock_ticks();
    struct thread *shared = thread_self;
    if (thread_held(shared) || guard_inside)
        return;
    GUARDED;
    if (is_unlike)
        set_count_of_kind(-AFTER_UNLIKE);
    shared->run.has_outgrown = false;
    unsigned depth = scope_hold_and_charge(shared), room = 0;
    struct thread *own = thread_new();
    while (own && room < depth && thread_make_room(own, room))
        room++;
    if (own && room == depth) {
        move_scopes(shared, own, depth);
        thread_self = own;
    }
    bool has_moved = thread_self != shared;
    thread_release(shared, has_moved ? 0 : depth);
    if (own)
        thread_hand_over(has_moved ? shared : own);
    cost_add_since(start, 0, 1);
}

void shared_threads_end_unused(uint64_t before)
{
    for (struct free_list *list = parked; list < parked + NAMES; list++) {
        struct free_list kept = {0};
        for (struct thread *thread; (thread = thread_take_from(list));) {
            if (thread_profile_time(thread) < before)
                thread_hand_over(thread);
            else
                free_list_give(&kept, &thread->link);
        }
        for (struct thread *thread; (thread = thread_take_from(&kept));)
            free_list_give(list, &thread->link);
    }
}
