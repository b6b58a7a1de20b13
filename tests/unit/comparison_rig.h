/* Plays the two sides of an imaginary program, and compares them as diff does. */
#pragma once

#include "tests/support/fake_program.h"
#include "tests/support/unit.h"
#include "viewer/base/or_die.h"
#include "viewer/model/change/check.h"

enum {
    WINDOWS = 8,
    FRAMES = 25, /* in a window */
};

/* Fills one window of one side's run. */
typedef void player(struct fake_program *program, bool after, int window);

static struct fleet sides[2];
static comparison programs;
static const char *const *hosts; /* by replica; or NULL for all on one */

static inline int tear_down(void **state)
{
    (void)state;
    comparison_free(&programs);
    fleet_free(&sides[0]);
    fleet_free(&sides[1]);
    return 0;
}

static uint32_t replica; /* the one being played */

/* Each side has so many processes side by side. */
static inline void compare_replicas(player *play, const uint32_t counts[2], int windows)
{
    tear_down(NULL);
    for (uint32_t side = 0; side < 2; side++) {
        sides[side] = side_new();
        for (replica = 0; replica < counts[side]; replica++) {
            struct fake_program *program = fake_start("game", 1 + side + 2 * replica);
            for (int window = 0; window < windows; window++) {
                play(program, side, window);
                const char *json = fake_publish(program);
                struct summary *summary = summary_decode(json, strlen(json), &(struct text){0});
                if (summary && hosts)
                    summary->host = hosts[replica];
                side_add_sample(
                    fleet_add(&sides[side], &(struct arrival){or_die(summary), .recorded = true}));
            }
            fake_free(program);
        }
    }
    programs = comparison_make(&sides[0], &sides[1]);
}

static inline void compare(player *play)
{
    compare_replicas(play, (uint32_t[]){1, 1}, WINDOWS);
}

static inline const struct compared_scope *find(const char *path)
{
    ARRAY_FOR_EACH (scope, &programs.items[0].scopes)
        if (strcmp(scope->path, path) == 0)
            return scope;
    return NULL;
}

static inline const char *verdict(const char *path)
{
    return find(path) ? verdict_name(find(path)->change.verdict) : "absent";
}

static inline bool fails(void)
{
    ARRAY_FOR_EACH (scope, &programs.items[0].scopes)
        if (compared_scope_check(programs.items, scope, 10) == CHECK_FAILS)
            return true;
    return false;
}

static inline void leaf(struct fake_program *program, const char *thread, const char *chain,
                        uint64_t count, double ms)
{
    fake_calls(program, thread, chain, count, ms, ms);
}
