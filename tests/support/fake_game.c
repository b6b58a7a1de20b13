/* An imaginary game at 60 FPS with noisy times. */
#include "tests/support/fake_game.h"

#include <err.h>
#include <stdio.h>

enum {
    FRAMES_A_WINDOW = 30,
    SLOW_FRAMES_HELD = 16,
};

struct fake_game fake_game_start(const char *name, uint32_t pid)
{
    struct fake_program *program = fake_start(name, pid);
    return (struct fake_game){program, fake_summary(program), noise_usual(pid), .solve_ms = 3};
}

double fake_game_slow_ms(uint64_t number)
{
    return 20 + (double)(hash_mix(number) % 100000) / 1000;
}

static void add_slow_frame(struct fake_game *game)
{
    struct summary *summary = game->summary;
    if (!summary->tags.count && array_resize(&summary->tags, 1))
        summary->tags.items[0] = (struct summary_tag){"map", "desert", true};
    struct summary_slow_frame frame = {0};
    if (summary->slow_frames.count == SLOW_FRAMES_HELD) {
        frame = summary->slow_frames.items[0];
        memmove(summary->slow_frames.items, summary->slow_frames.items + 1,
                --summary->slow_frames.count * sizeof frame);
    }
    if (!array_resize(&frame.scopes, 1) || !array_resize(&frame.tags, 1) ||
        !array_push(&summary->slow_frames))
        errx(2, "out of memory");
    frame.id = ++summary->slow_frame_count;
    frame.uptime_ns = summary->uptime_ns;
    frame.length_ns = frame.work_ns = frame.cpu_ns = (uint64_t)(1e6 * fake_game_slow_ms(frame.id));
    frame.usual_work_ns = 6000000;
    frame.scopes.items[0] = (struct summary_blame){.path = fake_path(game->program, "/Draw"),
                                                   .self_ns = frame.work_ns - 4000000,
                                                   .usual_ns = 2000000};
    summary->slow_frames.items[summary->slow_frames.count - 1] = frame;
}

const char *fake_game_play(struct fake_game *game, uint64_t windows)
{
    struct fake_program *program = game->program;
    uint64_t frames = windows * FRAMES_A_WINDOW, played = game->summary->sequence;
    if (windows > 1 || played % 2 == 0)
        game->factor = noise_next(&game->noise);
    double solve_ms = game->solve_ms * game->factor;
    double work_ms = 3 + solve_ms + game->fillers * FAKE_FILLER_MS;
    double idle_ms = fmax(1000.0 / 60 - work_ms, 0);

    fake_calls(program, "main", "/Step", frames, 1 + solve_ms, 1);
    fake_calls(program, "main", "/Step>/Step/Solve", frames, solve_ms, solve_ms);
    fake_calls(program, "main", "/Draw", frames, 2, 2);
    fake_calls(program, "main", "/Vsync~", frames, idle_ms, idle_ms);
    for (unsigned i = 0; i < game->fillers; i++) {
        char path[32];
        snprintf(path, sizeof path, "/Filler/%u", i);
        double ms = FAKE_FILLER_MS * (0.9 + 0.2 * random_unit(&game->noise.seed));
        fake_calls(program, "main", path, frames, ms, ms);
    }
    if (!game->frameless)
        fake_frames(program, "main", frames, work_ms + idle_ms, work_ms);
    if (game->slow_every_s && played % (2 * game->slow_every_s) == 0)
        add_slow_frame(game);

    game->summary->sequence += windows - 1;
    game->summary->time_ms += (windows - 1) * SUMMARY_PERIOD_MS;
    game->summary->uptime_ns += (windows - 1) * SUMMARY_PERIOD_MS * 1000000;
    return fake_publish(program);
}
