/* Prints a recording of the fake game. Arguments are settings such as seconds=300, and act in
 * their order: `seconds=100 solve=4 seconds=50` plays a run whose /Step/Solve gets slower.
 * The run exits if `seconds` comes last; `crash` after it leaves out the last summary. */
#include "tests/support/fake_game.h"

#include <err.h>
#include <stdio.h>

struct player {
    struct fake_game game;
    uint64_t stride; /* windows from one summary to the next */
};

static void play(struct player *player, double seconds, bool exits)
{
    uint64_t summaries = (uint64_t)(2 * seconds) / player->stride;
    while (summaries-- > 0) {
        player->game.summary->last = exits && !summaries;
        puts(fake_game_play(&player->game, player->stride));
    }
}

/* The first call of /Load, in no frame. */
static void load(struct fake_game *game, double ms)
{
    fake_calls(game->program, "main", "/Load", 1, ms, ms);
    struct summary_context *context =
        &game->summary->contexts.items[game->summary->contexts.count - 1];
    for (enum span span = SPAN_RUN; span < SPAN_COUNT; span++) {
        context->in[span].framed_count = 0;
        context->in[span].framed_self_ns = 0;
    }
}

/* Some frames of a loop that comes before the game's. With none, its thread ends. */
static void splash(struct fake_game *game, double frames)
{
    fake_frames(game->program, "splash", (uint64_t)frames, 50, 50);
    fake_calls(game->program, "splash", "/Logo", (uint64_t)frames, 50, 50);
    struct summary_thread *loop =
        &game->summary->threads.items[fake_thread(game->program, "splash")];
    loop->alive = frames > 0;
    loop->silent_ns = frames > 0 ? 0 : UINT64_C(60000000000);
}

static void apply(struct player *player, const char *key, const char *value, bool is_last)
{
    struct fake_game *game = &player->game;
    double number = strtod(value, NULL);
    if (strcmp(key, "seconds") == 0)
        play(player, number, is_last);
    else if (strcmp(key, "every") == 0)
        player->stride = (uint64_t)(2 * number);
    else if (strcmp(key, "host") == 0)
        game->summary->host = value;
    else if (strcmp(key, "build") == 0)
        game->summary->build = value;
    else if (strcmp(key, "start") == 0)
        game->summary->time_ms += (uint64_t)(1000 * number);
    else if (strcmp(key, "solve") == 0)
        game->solve_ms = number;
    else if (strcmp(key, "fillers") == 0)
        game->fillers = (unsigned)number;
    else if (strcmp(key, "slow") == 0)
        game->slow_every_s = (unsigned)number;
    else if (strcmp(key, "frames") == 0)
        game->frameless = number == 0;
    else if (strcmp(key, "scope") == 0)
        fake_calls(game->program, "main", value, 1, 100, 100);
    else if (strcmp(key, "splash") == 0)
        splash(game, number);
    else if (strcmp(key, "load") == 0)
        load(game, number);
    else if (strcmp(key, "crash") != 0)
        errx(2, "no setting '%s'", key);
}

int main(int argc, char **argv)
{
    if (argc < 3)
        errx(2, "usage: play_game NAME PID [KEY=VALUE...]");
    struct player player = {fake_game_start(argv[1], (uint32_t)strtoul(argv[2], NULL, 10)), 1};
    for (int i = 3; i < argc; i++) {
        char *value = argv[i];
        const char *key = strsep(&value, "=");
        apply(&player, key, value ? value : "", i == argc - 1);
    }
    fake_free(player.game.program);
    return 0;
}
