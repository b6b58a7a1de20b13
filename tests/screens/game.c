/* An imaginary game at 60 FPS with round figures, for the screen tests. */
#include "tests/screens/game.h"

#include "tests/screens/screen.h"
#include "viewer/base/or_die.h"

enum {
    FRAMES = 30
};

static uint64_t ns_of(double ms)
{
    return (uint64_t)(ms * 1e6);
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

struct fake_program *game_start(const char *name, uint32_t pid)
{
    struct fake_program *game = screen_program(name, pid);
    game_play(game, GAME_SOLVE_MS);
    uint32_t path = fake_path(game, "/Step/Find Pairs");
    fake_summary(game)->paths.items[path].file = "src/broad_phase.c";
    fake_summary(game)->paths.items[path].line = 425;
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
