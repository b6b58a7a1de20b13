/* Prints a recording whose figures are easy to work out, with a little of everything in it:
 * 100 windows of a game at 50 FPS with 10 ms of work, then 100 in which /Step/Solve takes 9 ms
 * in place of 5. With the argument "odd", a short one in which every name is awkward. */
#include "tests/support/fake_program.h"
#include "viewer/base/or_die.h"

#include <math.h>
#include <stdio.h>

#define MS 1000000ULL

enum {
    FRAMES = 25, /* in a window */
    WINDOWS = 200,
};

static void play_window(struct fake_program *game, double solve_ms)
{
    double idle_ms = 15 - solve_ms;
    fake_frames(game, "main", FRAMES, 20, 20 - idle_ms);
    fake_calls(game, "main", "/Step", FRAMES, solve_ms + 3, 2);
    fake_calls(game, "main", "/Step>/Step/Solve", FRAMES, solve_ms, solve_ms);
    fake_calls(game, "main", "/Step>/Library/String", 4 * FRAMES, 0.25, 0.25);
    fake_calls(game, "main", "/Audio", FRAMES, 2, 2);
    fake_calls(game, "main", "/Vsync~", FRAMES, idle_ms, idle_ms);
    fake_calls(game, "worker", "/Step/Solve", FRAMES, 2, 2);
}

static void add_troubles(struct fake_program *game)
{
    struct summary *summary = fake_summary(game);
    uint32_t loop = fake_thread(game, "main"), solve = fake_path(game, "/Step/Solve");
    summary->build = "1.4.2";
    summary->losses[LOSS_UNBALANCED] = 3;
    summary->slow_frame_count = 7;
    *or_die(array_push(&summary->tags)) = (struct summary_tag){"map", "desert", false};
    *or_die(array_push(&summary->tags)) = (struct summary_tag){"map", "forest", true};
    *or_die(array_push(&summary->gauges)) = (struct summary_gauge){"/Heap/Bytes", 4096, NAN, NAN};
    *or_die(array_push(&summary->gauges)) = (struct summary_gauge){"/Ratio", NAN, NAN, NAN};

    struct summary_slow_frame *slow = or_die(array_push(&summary->slow_frames));
    *slow = (struct summary_slow_frame){.id = 7, .thread = loop, .uptime_ns = 60000 * MS};
    slow->length_ns = slow->work_ns = slow->cpu_ns = 88 * MS;
    slow->usual_work_ns = 10 * MS;
    *or_die(array_push(&slow->tags)) = 0;
    *or_die(array_push(&slow->scopes)) =
        (struct summary_blame){.path = solve, .self_ns = 83 * MS, .usual_ns = 5 * MS};

    struct summary_situation *desert = or_die(array_push(&summary->situations));
    *desert = (struct summary_situation){.thread = loop, .frames = 2500, .worst_ns = 88 * MS};
    desert->work_ns = (double)(desert->frames * 14 * MS);
    *or_die(array_push(&desert->scopes)) =
        (struct summary_blame){.path = solve, .self_ns = 9 * MS, .usual_ns = 5 * MS};

    struct summary_stack *stuck = or_die(array_push(&summary->stacks));
    *stuck = (struct summary_stack){.thread = fake_thread(game, "worker"), .tid = 2343, .depth = 1};
    stuck->quiet_ns = 3120 * MS;
    *or_die(array_push(&stuck->scopes)) = (struct summary_open_scope){solve, false, 3120 * MS};
}

static struct fake_program *print_game(void)
{
    struct fake_program *game = fake_start("game", 2342);
    for (int window = 1; window <= WINDOWS; window++) {
        play_window(game, window <= WINDOWS / 2 ? 5 : 9);
        if (window == WINDOWS) {
            add_troubles(game);
            fake_summary(game)->last = true;
        }
        puts(fake_publish(game));
    }
    return game;
}

static struct fake_program *print_odd(void)
{
    static const char *const paths[] = {
        "/say \"hi\", then", "/two\nlines", "/\x1b[2Jclear", "/\\x1b[2Jclear",
        "/semi;colon",       "/Level 12",   "/back\\slash",  "/한글 🎮",
        "/bad\xff",          "/\xc2\x9bK",  "/=1+1",
    };
    struct fake_program *odd = fake_start("=cmd|' calc'!A0", 7);
    fake_frames(odd, "main", 1, 20, 20);
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        fake_calls(odd, "main", paths[i], 1, 1, 1);
    fake_calls(odd, "pool;\x1b 2", paths[0], 1, 1, 1);
    struct summary *summary = fake_summary(odd);
    summary->host = "@host,\"a\"\r\n";
    summary->build = " -2+3";
    summary->run = "+run";
    summary->last = true;
    puts(fake_publish(odd));
    return odd;
}

int main(int argc, char **argv)
{
    fake_free(argc > 1 && strcmp(argv[1], "odd") == 0 ? print_odd() : print_game());
    return 0;
}
