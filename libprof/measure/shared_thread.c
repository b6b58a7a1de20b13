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
#include <sys/param.h>
#include <sys/prctl.h>

enum {
    KINDS = 256,
    NAMES = 16,
    BRIEF_MS = 250,
    FEW_REQUESTS = 4,
    ENOUGH_BRIEF = 8,    /* threads of a kind, before they share */
    AFTER_UNLIKE = 1024, /* so many more */
    NAMES_CHECKED = 16,  /* of threads that end too soon to look around, one in so many */
    TIGHT_LIVES = 16,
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

static bool has_other_stem(const struct thread_run *run)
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

/* The time since the thread before it ended is nobody's. No two that live have one stack. */
static void take_over(struct thread *thread, uint64_t now)
{
    struct thread_run *run = &thread->run;
    unsigned depth = 0;
    uint64_t ended = thread->last;
    uintptr_t ended_on = run->stack_top;
    thread_hold(thread, thread->top);
    STORE(thread->last, resync_if_stale(thread, &depth, now));
    STORE(thread->stack->start, thread->last);
    thread_identify(thread);
    run->sharing.started_after = run->stack_top == ended_on ? ended : 0;
    run->name_due += clock_facts.ticks_per_ms;
    run->sharing.requests_before = run->requests ? run->requests->totals.count : 0;
    STORE_RELEASE(thread->state, THREAD_LIVE);
    thread_release(thread, 0);
}

/* If a signal handler's scope registers the thread meanwhile, the collector finds that one gone. */
bool shared_thread_adopt(const void *site, uint64_t now)
{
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
    take_over(thread, now);
    errno = error;
    thread_self = thread;
    return true;
}

void shared_thread_displace(const struct thread *thread)
{
    struct thread *unused = thread_take_from(&parked[hash_stem(thread->run.first_name) % NAMES]);
    if (unused)
        thread_hand_over(unused);
}

/* For long enough to prove slower than the others of a pool. */
static bool goes_on_serving(const struct thread *thread)
{
    const struct thread_run *run = &thread->run;
    return run->requests &&
           run->requests->totals.count - run->sharing.requests_before >= FEW_REQUESTS &&
           thread_profile_time(thread) - run->born >= BRIEF_MS * clock_facts.ticks_per_ms;
}

/* Histograms widen with use, and shrink only when the counters are made anew. */
static bool is_worth_its_memory(const struct thread_run *run)
{
    return budget_percent_taken(BUDGET_COUNTERS) <
           (run->sharing.lives < TIGHT_LIVES ? MOST_PERCENT : TIGHT_PERCENT);
}

/* The collector goes by the id of a thread that has had a slow request, or has been sampled. */
static bool is_fit_to_share(const struct thread *thread)
{
    const struct thread_run *run = &thread->run;
    return thread->top == thread_token(thread, 0) && !goes_on_serving(thread) &&
           !run->runs_fibers && !run->has_reported && !run->has_signal_stack &&
           !run->outlives_destructors && !run->sharing.left && is_worth_its_memory(run);
}

static bool has_changed_group(const struct thread_run *run)
{
    bool renamed = run->sharing.lives ? run->sharing.must_leave : run->renamed;
    return run->loop || renamed || (run->sharing.lives % NAMES_CHECKED == 0 && has_other_stem(run));
}

/* Counts the thread among those of its kind. */
static bool may_park(const struct thread *thread)
{
    int count = count_of_kind();
    if (has_changed_group(&thread->run)) {
        set_count_of_kind(-AFTER_UNLIKE);
        return false;
    }
    if (!is_fit_to_share(thread))
        return false;
    if (count < ENOUGH_BRIEF)
        set_count_of_kind(count + 1);
    return count >= ENOUGH_BRIEF;
}

bool shared_thread_park(uint64_t start)
{
    struct thread *thread = thread_self;
    if (!own_key || !may_park(thread) || !thread_detach(thread))
        return false;
    struct thread_run *run = &thread->run;
    STORE(run->sharing.is_shared, true);
    run->sharing.lives++;
    OWNER_ADD(thread->own_cost, MIN(clock_ticks() - start, call_period(0)));
    STORE_RELEASE(thread->state, THREAD_PARKED);
    free_list_give(&parked[hash_stem(run->first_name) % NAMES], &thread->link);
    return true;
}

void shared_thread_look_around(struct thread *thread)
{
    struct thread_run *run = &thread->run;
    if (goes_on_serving(thread))
        STORE(run->sharing.is_member, true);
    if (thread_profile_time(thread) >= run->name_due && has_other_stem(run)) {
        run->sharing.must_leave = true;
        thread_shut_fast_path(thread);
    }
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
    STORE(to->run.orphaned_at, LOAD(from->run.orphaned_at));
    STORE(to->run.orphans, LOAD(from->run.orphans));
    STORE(to->run.blocks_unwound, LOAD(from->run.blocks_unwound));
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

/* If this is a signal handler, the code that it interrupts may be about to use the shared counters.
 * So those stay until the thread ends. Without memory, they become its own. */
void shared_thread_leave(void)
{
    uint64_t start = clock_ticks();
    if (guard_inside)
        return;
    GUARDED;
    struct thread *shared = thread_self;
    if (!shared->run.sharing.is_shared || thread_held(shared))
        return;
    set_count_of_kind(-AFTER_UNLIKE);
    shared->run.sharing.must_leave = false;
    unsigned depth = scope_hold_and_charge(shared), room = 0;
    struct thread *own = thread_new();
    while (own && room < depth && thread_make_room(own, room))
        room++;
    if (own && room == depth) {
        move_scopes(shared, own, depth);
        own->run.sharing.left = shared;
        thread_self = own;
        STORE_RELEASE(shared->state, THREAD_PARKED);
    } else if (own) {
        thread_hand_over(own);
    }
    STORE(shared->run.sharing.is_shared, thread_self != shared);
    thread_release(shared, thread_self == shared ? depth : 0);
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
