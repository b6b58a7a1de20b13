/* An imaginary game at 60 FPS with round figures, for the screen tests. */
#include "tests/screens/game.h"

#include "tests/screens/screen.h"
#include "viewer/base/or_die.h"

#include <math.h>

enum {
    FRAMES = 30
};

static uint64_t ns_of(double ms)
{
    return (uint64_t)llround(ms * 1e6);
}

void game_play(struct fake_program *game, double solve_ms)
{
    double length_ms = 1000.0 / 60, work_ms = 4 + solve_ms, idle_ms = length_ms - work_ms;
    fake_frames(game, "main", FRAMES, length_ms, work_ms);
    fake_calls(game, "main", "/Step", FRAMES, 3.5 + solve_ms, 0.5);
    fake_calls(game, "main", "/Step>/Step/Solve", FRAMES, solve_ms, solve_ms);
    fake_calls(game, "main", "/Step>/Step/Find Pairs", FRAMES, 3, 0.6);
    fake_calls(game, "main", "/Step>/Step/Find Pairs>/Step/Find Pairs/Sort", 4 * FRAMES, 0.6, 0.6);
    fake_calls(game, "main", "/Pathfind", FRAMES, 0.5, 0.5);
    fake_calls(game, "main", "/Vsync~", FRAMES, idle_ms, idle_ms);
    struct summary *summary = fake_summary(game);
    summary->cost_ns[SPAN_RECENT] = ns_of(0.1);
    summary->cost_ns[SPAN_RUN] += ns_of(0.1);
}

void game_run(struct fake_program *game, int windows)
{
    for (int i = 0; i < windows; i++) {
        game_play(game, GAME_SOLVE_MS);
        screen_tick(game);
    }
}

struct fake_program *game_start(const char *name, uint32_t pid)
{
    struct fake_program *game = screen_program(name, pid);
    game_play(game, GAME_SOLVE_MS);
    uint32_t path = fake_path(game, "/Step/Find Pairs");
    fake_summary(game)->paths.items[path].file = "src/broad_phase.c";
    fake_summary(game)->paths.items[path].line = 425;
    return game;
}

struct fake_program *game_start_with_job(void)
{
    struct fake_program *game = screen_program("game", 1);
    fake_frames(game, "main", 20, 26, 26);
    fake_calls(game, "main", "/Physics", 20, 16, 8);
    fake_calls(game, "main", "/Physics>/Physics/Job", 10, 16, 16);
    fake_calls(game, "worker", "/Job", 10, 16, 16);
    fake_calls(game, "main", "/Render", 20, 10, 10);
    return game;
}

struct summary_slow_frame *game_lag(struct fake_program *game, const char *path, double work_ms)
{
    struct summary *summary = fake_summary(game);
    if (!summary->tags.count)
        *or_die(array_push(&summary->tags)) = (struct summary_tag){"map", "desert", true};
    struct summary_slow_frame *frame = or_die(array_push(&summary->slow_frames));
    *frame = (struct summary_slow_frame){.id = ++summary->slow_frame_count,
                                         .uptime_ns = summary->uptime_ns,
                                         .length_ns = ns_of(work_ms),
                                         .work_ns = ns_of(work_ms),
                                         .usual_work_ns = ns_of(5),
                                         .cpu_ns = ns_of(work_ms)};
    or_die(array_push(&frame->tags));
    *or_die(array_push(&frame->scopes)) = (struct summary_blame){
        .path = fake_path(game, path), .self_ns = ns_of(work_ms - 4.5), .usual_ns = ns_of(0.5)};
    return frame;
}

void game_open_scope(struct fake_program *game, const char *thread, const char *path, double age_ms)
{
    struct summary *summary = fake_summary(game);
    uint32_t index = fake_thread(game, thread);
    if (!summary->stacks.count || summary->stacks.items[summary->stacks.count - 1].thread != index)
        *or_die(array_push(&summary->stacks)) =
            (struct summary_stack){.thread = index, .tid = summary->pid + index};
    struct summary_stack *stack = &summary->stacks.items[summary->stacks.count - 1];
    stack->depth++;
    stack->quiet_ns = ns_of(age_ms);
    *or_die(array_push(&stack->scopes)) =
        (struct summary_open_scope){.path = fake_path(game, path), .age_ns = ns_of(age_ms)};
}

struct summary_blame *game_blame(struct fake_program *game, struct summary_slow_frame *frame,
                                 enum blame_role role, const char *thread, const char *path,
                                 double self_ms)
{
    struct summary_blame *blame = or_die(array_push(&frame->scopes));
    *blame = (struct summary_blame){.path = fake_path(game, path),
                                    .self_ns = ns_of(self_ms),
                                    .usual_ns = ns_of(0.5),
                                    .role = role,
                                    .thread = fake_thread(game, thread),
                                    .count = 1,
                                    .usual_count = 100};
    return blame;
}

void game_lane(struct summary_slow_frame *frame, const char *name)
{
    struct summary_lane *lane = or_die(array_push(&frame->detail.lanes));
    *lane = (struct summary_lane){.name = name, .tid = 100 + (uint32_t)frame->detail.lanes.count};
}

struct summary_call *game_call(struct summary_slow_frame *frame, const char *name, uint32_t depth,
                               double start_ms, double length_ms)
{
    struct summary_detail *detail = &frame->detail;
    *or_die(array_push(&detail->names)) = name;
    struct summary_call *call =
        or_die(array_push(&detail->lanes.items[detail->lanes.count - 1].calls));
    *call = (struct summary_call){.name = (uint32_t)detail->names.count - 1,
                                  .depth = depth,
                                  .start_ns = ns_of(start_ms),
                                  .length_ns = ns_of(length_ms)};
    return call;
}

struct summary_slow_frame *game_lag_on_worker(struct fake_program *game)
{
    struct summary_slow_frame *frame = game_lag(game, "/Pathfind", 64);
    frame->scopes.count = 0;
    frame->cpu_ns = 0;
    frame->reason = REASON_BLOCKED;
    game_blame(game, frame, ROLE_AWAITED, "worker-*", "/Pathfind", 56);
    game_blame(game, frame, ROLE_WAITED, "main", "/Step/Wait", 58);
    game_blame(game, frame, ROLE_MEANWHILE, "worker-*", "/Spawn", 20)->count = 500;
    *or_die(array_push(&frame->detail.notes)) = "route to the harbour";
    *or_die(array_push(&frame->detail.gauges)) = (struct summary_gauge){"/Units", 500, NAN, NAN};

    game_lane(frame, "main");
    game_call(frame, "Input", 0, 0, 0.2);
    game_call(frame, "Step", 0, 0.2, 61.8);
    game_call(frame, "Find Pairs", 1, 0.2, 1.8);
    game_call(frame, "Wait", 1, 4, 58);
    game_call(frame, "Draw", 0, 62, 2);
    game_lane(frame, "worker-1");
    game_call(frame, "Pathfind", 0, 4, 1);
    game_call(frame, "Spawn", 0, 8, 24)->count = 500;
    game_call(frame, "Sleep", 0, 32, 32)->idle = true;
    game_lane(frame, "worker-2");
    game_call(frame, "Pathfind", 0, 6, 56);
    return frame;
}
