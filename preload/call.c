/* Decides which of a thread's calls end a frame, and which of its waits are idle. A thread is
 * measured only while it presents frames or runs an event loop. */
#include "preload/call.h"

#include "preload/event_loop.h"
#include "preload/habit.h"
#include "preload/handler.h"
#include "preload/start.h"

#include <prof.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>

enum {
    FIRST_FRAMES = 8,              /* in which no habit can be known yet */
    USUAL_CALLS_IN_HANDLERS = 16,  /* during one wait, which the first signal ends */
    MOST_CALLS_IN_HANDLERS = 1024, /* but on a busy machine, one may follow another */
};

static bool any_presents; /* any thread sets it; it orders nothing */

static THREAD_LOCAL struct {
    const void *place; /* of its loop, or NULL if it marks no frames */
    bool presents;
    unsigned depth_at_mark;
    struct event_loop loop;
    struct habits habits;
    const char *idle_name; /* of its latest idle wait, which saves a loop the lookup */
    prof_scope *idle_scope;

    /* Of the outermost call that is under way. */
    uintptr_t stack; /* 0 if there is none */
    unsigned depth;
    unsigned calls_in_handlers;
    bool may_call_others;
    bool awaits_display; /* it presents, and has no wait open inside */

    bool brought_events; /* the latest turn of its event loop */

    uintptr_t window, other_window;
    unsigned frames;
    uint64_t presented_ns, last_length_ns;
    bool idled, idled_before; /* in this frame, and in the last */
} self;

static void forget_parent(void)
{
    any_presents = false;
    self = (__typeof__(self)){0};
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, forget_parent);
}

/* A scope of the program's own keeps its time, and decides whether that is idle. Those that
 * are open at the mark are around the whole loop, though, and say nothing of a wait. */
static void begin_scope(struct call *call, bool idle)
{
    if (call->depth > (idle ? self.depth_at_mark : 0))
        return;
    call->has_scope = true;
    self.idled |= idle;
    if (idle) {
        self.idle_scope = call->name == self.idle_name ? self.idle_scope : prof_lookup(call->name);
        self.idle_name = call->name;
        prof_begin_idle(self.idle_scope);
        return;
    }
    char name[64];
    stpcpy(stpcpy(name, call->kind == CALL_PRESENT ? "" : "blocked in "), call->name);
    prof_begin(prof_lookup(name));
}

static void mark_frame(const void *place)
{
    if (self.place && self.place != place)
        prof_frame_guessed(NULL);
    self.place = place && prof_frame_guessed(place) ? place : NULL;
    self.depth_at_mark = self.depth;
    habits_end_frame(&self.habits);
}

/* A frame may be shown in several windows. One counts, until another comes twice without it. */
static bool is_main_window(uintptr_t window)
{
    if (!self.presents || window == self.window || window == self.other_window) {
        self.window = window;
        self.other_window = 0;
        return true;
    }
    self.other_window = self.other_window ? self.other_window : window;
    return false;
}

static void end_present(const struct call *call)
{
    if (!is_main_window(call->object))
        return;
    start_now();
    STORE(any_presents, true);
    mark_frame(self.presents && self.place ? self.place : call->from);
    self.presents = true;

    uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
    self.last_length_ns = now_ns - self.presented_ns;
    self.presented_ns = now_ns;
    self.frames += self.frames < FIRST_FRAMES;
    self.idled_before = self.idled;
    self.idled = false;
}

/* A frame limiter sleeps in most frames, or at least for less than a frame. A wait without a limit
 * is for input or for the display. Any other wait is a hitch. */
static bool is_between_presents(const struct call *call)
{
    return habits_note(&self.habits, call->from, HABIT_EACH_CALL) || self.frames < FIRST_FRAMES ||
           call->timeout_ns == FOREVER ||
           (self.idled_before && call->timeout_ns <= self.last_length_ns);
}

/* A request may sleep as part of its work. A sleep that comes without one paces the loop. */
static bool is_between_turns(const struct call *call)
{
    return call->kind == CALL_SLEEP &&
           habits_note(&self.habits, call->from,
                       self.brought_events ? HABIT_KEEP : HABIT_EACH_FRAME);
}

static void begin_turn(struct call *call, const void *place)
{
    mark_frame(place);
    call->is_turn = true;
    if (self.place)
        begin_scope(call, true);
}

static void begin_wait(struct call *call)
{
    bool presented = LOAD(any_presents);
    if (presented && self.place && !self.presents)
        mark_frame(NULL);
    const void *place =
        presented || call->kind == CALL_SLEEP ? NULL : event_loop_begin_wait(&self.loop, call);
    if (place)
        begin_turn(call, place);
    else if (self.place && call->timeout_ns)
        begin_scope(call, self.presents ? is_between_presents(call) : is_between_turns(call));
}

/* One library presents or sleeps through another, and a signal handler may cut into any call. */
static void begin_inner(struct call *call)
{
    if (!self.awaits_display || call->kind == CALL_PRESENT || !call->timeout_ns)
        return;
    self.awaits_display = false;
    self.idled = call->has_scope = true;
    call->depth = prof_depth();
    prof_begin_idle(prof_lookup("display"));
}

static bool is_on_signal_stack(void)
{
    stack_t stack;
    return sigaltstack(NULL, &stack) == 0 && stack.ss_flags & SS_ONSTACK;
}

static bool may_be_in_handler(void)
{
    unsigned calls = ++self.calls_in_handlers;
    return calls <= USUAL_CALLS_IN_HANDLERS ||
           (calls <= MOST_CALLS_IN_HANDLERS && handler_guess() == HANDLER_LIKELY);
}

/* False also if a signal handler has jumped out of the call that seems to be under way. */
static bool is_inner(const struct call *call)
{
    return self.stack && (call->stack < self.stack || is_on_signal_stack()) &&
           (self.may_call_others || may_be_in_handler());
}

void call_begin(struct call *call)
{
    if (start_is_left_to_program())
        return;
    if (is_inner(call)) {
        begin_inner(call);
        return;
    }
    if (self.stack)
        prof_unwind(self.depth);
    self.calls_in_handlers = 0;
    self.may_call_others = call->may_call_others;
    self.stack = call->stack;
    FENCE_SIGNAL();
    call->outermost = true;
    self.depth = call->depth = prof_depth();
    if (call->kind != CALL_PRESENT)
        begin_wait(call);
    else if (self.presents && self.place)
        begin_scope(call, false);
    self.awaits_display = call->kind == CALL_PRESENT && self.presents && self.place;
}

void call_end(struct call *call)
{
    if (call->has_scope && prof_depth() == call->depth + 1)
        prof_end();
    else if (call->has_scope)
        prof_unwind(call->depth);
    if (!call->outermost) {
        self.awaits_display |= call->has_scope;
        return;
    }
    self.awaits_display = false;
    if (call->kind == CALL_PRESENT)
        end_present(call);
    if (call->site)
        event_loop_end_wait(call->site);
    if (call->is_turn)
        self.brought_events = call->brought_events;
    FENCE_SIGNAL();
    self.stack = 0;
}
