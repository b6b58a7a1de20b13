/* Requests: scopes whose every call is a unit of its own, as a frame is. */
#include "libprof/measure/request.h"

#include "libprof/base/guard.h"
#include "libprof/base/loss.h"
#include "libprof/base/settings.h"
#include "libprof/measure/away.h"
#include "libprof/measure/request_usual.h"
#include "libprof/measure/siblings.h"
#include "libprof/measure/slow_frame.h"
#include "libprof/measure/suspension.h"

#include <sys/param.h>

enum {
    BRIEF_SAMPLED = 16, /* of brief requests, at most one in so many updates the usual */
};

/* A request in a fiber has only its own turns, on any threads. Brief ones are taken to compute. */
struct long_turns {
    uint64_t off_cpu_ns;
    struct interruptions interruptions;
};

static THREAD_LOCAL struct turn_reading turn_reading;
static uint64_t worst_work, worst_length;

void request_after_fork(void)
{
    siblings_after_fork();
    suspensions_after_fork();
    request_usuals_after_fork();
    worst_work = worst_length = turn_reading.at = 0;
}

/* Shared counters have a loop already, but another thread's CPU time. */
static bool start_serving(struct thread *thread, uint64_t start)
{
    struct thread_run *run = &thread->run;
    bool took_long = true;
    if (run->requests)
        took_long = cpu_meter_adopt(&run->requests->cpu, thread->last - run->sharing.started_after);
    else
        STORE_RELEASE(run->requests, loop_new(&thread->tree, start));
    run->serves_since = run->requests ? MAX(start, 1) : 0;
    return took_long;
}

bool request_start(struct thread *thread, unsigned depth)
{
    if (thread->run.request)
        return false;
    struct request *request = pool_take(&thread->spares, sizeof *request);
    if (!request) {
        loss_note(LOSS_CALLS);
        return false;
    }
    request->outer = NULL;
    request->depth = depth;
    request->notes = NULL;
    request->long_turns = NULL;
    request->idle = request->suspended = request->awaiting = request->parts.count = 0;
    thread->run.request = request;
    thread_start_unit(thread, UNIT_REQUEST, depth, depth);
    if (RARELY(thread->fiber.floor))
        cpu_turn_start(&turn_reading, thread_profile_time(thread));
    return !thread->run.serves_since && start_serving(thread, thread_profile_time(thread));
}

static void request_free(struct thread *thread, struct request *request)
{
    struct pool_cache *spares = thread_spares(thread);
    if (request->notes)
        pool_give(spares, request->notes, sizeof *request->notes);
    if (request->long_turns)
        pool_give(spares, request->long_turns, sizeof *request->long_turns);
    pool_give(spares, request, sizeof *request);
}

void request_discard(struct thread *thread, struct request *request)
{
    suspension_end_elsewhere(request->suspended_in, request->suspended_at);
    request_free(thread, request);
}

static void add_parts(const struct context_tree *tree, bool with_idle, struct blames *parts)
{
    RAN_FOR_EACH (context, tree, UNIT_REQUEST)
        if (with_idle || !context_idle(context))
            blames_add_part(parts, context, UNIT_REQUEST);
}

static void take_parts(struct request *request, const struct context_tree *tree)
{
    request->idle += context_idle_part(tree, UNIT_REQUEST);
    add_parts(tree, true, &request->parts);
}

/* Takes what the contexts hold of the thread's request, so that they can serve another. */
static void set_aside(struct thread *thread)
{
    struct request *request = thread->run.request;
    take_parts(request, &thread->tree);
    request->tags = tags_of_request;
    struct tag_set tags = tag_set_take(&tags_of_request);
    if (tags.count)
        loop_add_parts_to_tags(&thread->tree, UNIT_REQUEST, &tags);
}

/* What a fiber's request has done inside its thread's is part of that one too. */
static void share_with_outer(struct thread *thread)
{
    if (thread->run.request->outer)
        take_parts(thread->run.request->outer, &thread->tree);
}

/* `request` may be NULL. */
static void go_on_with(struct thread *thread, struct request *request, unsigned depth)
{
    thread->run.request = request;
    thread->tree.units[UNIT_REQUEST].since = 0;
    if (!request)
        return;
    tags_of_request = request->tags;
    thread_start_unit(thread, UNIT_REQUEST, request->depth, depth);
}

static void add_long_turn(struct thread *thread, uint64_t ticks)
{
    struct request *request = thread->run.request;
    uint64_t work = saturating_sub(ticks, context_idle_part(&thread->tree, UNIT_REQUEST));
    struct cpu_use use = cpu_turn_end(&turn_reading, thread_profile_time(thread), work);
    struct long_turns *turns = request->long_turns;
    if (!turns && (turns = request->long_turns = pool_take(&thread->spares, sizeof *turns)))
        *turns = (struct long_turns){0};
    if (!turns)
        return;
    turns->off_cpu_ns += clock_ns(work) - use.ns;
    turns->interruptions.sleeps += use.interruptions.sleeps;
    turns->interruptions.preemptions += use.interruptions.preemptions;
    turns->interruptions.minor_faults += use.interruptions.minor_faults;
    turns->interruptions.major_faults += use.interruptions.major_faults;
    turns->interruptions.kernel_ns += use.interruptions.kernel_ns;
}

static void end_turn(struct thread *thread)
{
    uint64_t ticks = thread->last - thread_running_since(thread, thread->run.request->depth);
    if (RARELY(!cpu_is_brief(ticks)))
        add_long_turn(thread, ticks);
}

struct request *request_suspend(struct thread *thread, unsigned depth)
{
    struct request *request = thread->run.request;
    struct context *innermost = thread_context(thread, depth);
    end_turn(thread);
    share_with_outer(thread);
    set_aside(thread);
    request->suspended_in = innermost->path;
    request->suspended_idle = context_idle(innermost);
    go_on_with(thread, request->outer, thread->fiber.base);
    request->suspended_at = thread_profile_time(thread);
    OWNER_ADD(innermost->open_suspensions, suspension_word(request->suspended_at));
    return request;
}

void request_resume(struct thread *thread, struct request *request, unsigned depth)
{
    uint64_t now = thread_profile_time(thread), away = saturating_sub(now, request->suspended_at);
    cpu_turn_start(&turn_reading, now);
    request->suspended += away;
    request->awaiting += request->suspended_idle ? 0 : away;
    blames_add(&request->parts,
               (struct blame){.path = request->suspended_in, .self = away, .role = ROLE_IDLE});
    struct context *innermost = thread_context(thread, depth);
    OWNER_ADD(innermost->suspended_self, away);
    if (innermost->path == request->suspended_in)
        OWNER_ADD(innermost->open_suspensions, -suspension_word(request->suspended_at));
    else
        suspension_end_elsewhere(request->suspended_in, request->suspended_at);
    context_mark_dirty(innermost);
    request->outer = thread->run.request;
    if (request->outer)
        set_aside(thread);
    go_on_with(thread, request, depth);
    if (!thread->run.serves_since)
        start_serving(thread, saturating_sub(now, request->suspended));
}

void request_move(struct thread *from, struct thread *to, unsigned depth)
{
    struct request *request = from->run.request;
    set_aside(from);
    go_on_with(from, NULL, 0);
    go_on_with(to, request, depth);
    struct loop *loop = from->run.requests ? loop_new(&to->tree, from->run.born) : NULL;
    if (!loop)
        return;
    loop->cpu = from->run.requests->cpu;
    loop->cpu.tree = &to->tree;
    loop->cpu.idling = (struct counts){0};
    to->run.serves_since = from->run.serves_since;
    STORE_RELEASE(to->run.requests, loop);
}

static void note_in_frame(struct loop *frames, uint64_t work)
{
    frames->slow_work = work + (frames->slow_since == frames->last_end ? frames->slow_work : 0);
    frames->slow_since = frames->last_end;
}

static void report(struct thread *thread, const struct ended_frame *frame, enum verdict verdict,
                   bool by_length, const struct tag_set *tags)
{
    GUARDED;
    struct request *request = thread->run.request;
    thread->run.has_reported = true;
    if (thread->run.loop && verdict == VERDICT_SLOW && frame->start >= thread->run.loop->last_end)
        note_in_frame(thread->run.loop, frame->work);
    struct slow_frame *slow = slow_frame_open(thread, frame, verdict, request->notes);
    if (!slow)
        return;
    slow->by_length = by_length;
    slow->request = thread_context(thread, request->depth)->path;
    slow->tags = *tags;
    blames_add_all(&slow->blames, &request->parts, by_length);
    add_parts(&thread->tree, by_length, &slow->blames);
    slow_frame_close(slow);
}

/* Idle time makes no request slow, but the worst latency is shown, and so must be explained. */
static bool idled_longest(const struct ended_frame *frame)
{
    if (frame->length <= LOAD(worst_length))
        return false;
    STORE(worst_length, frame->length);
    uint64_t excess = saturating_sub(frame->length, frame->usual_length);
    return !settings.slow_ns && excess >= clock_facts.ticks_per_ms &&
           excess > 2 * saturating_sub(frame->work, frame->usual_work);
}

static __attribute__((noinline)) bool is_slow_beside_siblings(const struct thread *thread,
                                                              const struct context *context,
                                                              struct ended_frame *frame)
{
    struct blames parts = thread->run.request->parts;
    add_parts(&thread->tree, true, &parts);
    return siblings_judge(context->path, &parts, frame);
}

/* The thread's meter follows all requests, so that it is ready for any that is in no fiber. */
static void find_cpu_time(struct thread *thread, struct ended_frame *frame, bool wanted)
{
    struct loop *loop = thread->run.requests;
    const struct request *request = thread->run.request;
    cpu_meter_add(&loop->cpu, frame,
                  saturating_sub(frame->end, MAX(loop->last_end, thread->run.serves_since)),
                  wanted);
    if (!wanted || !thread->fiber.floor || request->depth <= thread->fiber.base)
        return;
    end_turn(thread);
    struct long_turns turns = request->long_turns ? *request->long_turns : (struct long_turns){0};
    frame->cpu_ns = saturating_sub(clock_ns(frame->work), turns.off_cpu_ns);
    frame->interruptions = turns.interruptions;
    frame->idle_calls = 0;
}

static void judge_and_add(struct thread *thread, struct context *context, struct ended_frame *frame)
{
    struct request_usual *usual = context->usual;
    struct loop *loop = thread->run.requests;
    uint64_t limit = LOAD(usual->work.limit), unidle = frame->work + thread->run.request->awaiting;
    frame->usual_work = LOAD(usual->work.usual);
    frame->usual_length = LOAD(usual->length.usual);
    bool too_long = limit && unidle > frame->work && unidle > LOAD(usual->unidle.limit);
    bool too_much_work =
        limit ? frame->work > limit : is_slow_beside_siblings(thread, context, frame);
    /* Each update takes the usual out of the other threads' caches. */
    if (context->count < BRIEF_SAMPLED || frame->usual_length >= call_period(0) ||
        (context->count % BRIEF_SAMPLED == 0 && frame->start >= LOAD(usual->next_sample)))
        request_usual_update(usual, frame, unidle, too_much_work || too_long);

    bool is_worst = frame->work > LOAD(worst_work);
    if (is_worst)
        STORE(worst_work, frame->work);
    enum verdict verdict = slow_frame_verdict(frame, too_much_work, &too_long, !limit, is_worst);
    if (idled_longest(frame) && limit && verdict == VERDICT_USUAL) {
        verdict = VERDICT_WORST;
        too_long = true;
    }
    find_cpu_time(thread, frame, verdict != VERDICT_USUAL);

    struct tag_set tags = tag_set_take(&tags_of_request);
    if (tags.count)
        loop_add_parts_to_tags(&thread->tree, UNIT_REQUEST, &tags);
    OWNER_ADD(loop->usual_work, frame->usual_work);
    loop_add(loop, frame, &tags, &thread->tree.arena);
    if (verdict != VERDICT_USUAL)
        report(thread, frame, verdict, too_long, &tags);
}

void request_end(struct thread *thread)
{
    struct request *request = thread->run.request;
    const struct open_scope *open = &thread->stack[request->depth];
    struct context *context = open->context;
    uint64_t ran = saturating_sub(thread->last, open->start);
    struct ended_frame frame = {
        .end = thread_profile_time(thread),
        .length = ran + request->suspended,
        .work = saturating_sub(ran, request->idle + context_idle_part(&thread->tree, UNIT_REQUEST)),
    };
    frame.start = frame.end - frame.length;
    away_count_ended(thread, request->depth - 1);
    if (RARELY(!context->usual))
        context->usual = request_usual_of(context->path);
    if (context->usual && thread->run.requests)
        judge_and_add(thread, context, &frame);
    share_with_outer(thread);
    go_on_with(thread, request->outer, request->depth - 1);
    request_free(thread, request);
}
