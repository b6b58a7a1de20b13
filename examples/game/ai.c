/* Guards that plan their way through a maze, with the classic cause of a slow frame: now and then
 * the goal cannot be reached, and the search visits the whole maze to find that out. */
#include "examples/game/ai.h"

#include "examples/loop.h"

#include <prof.h>

enum {
    SIDE = 1536,
    CELLS = SIDE * SIDE,
    PATROL_RANGE = 10,
    WALLED_IN_CELL = 0,
    /* The first slow frame comes after 2 s, and then one every 7 s. */
    FIRST_SLOW_FRAME = 120,
    SLOW_FRAME_PERIOD = 420,
};

static bool is_wall[CELLS];
static uint32_t seen_by_search[CELLS], search_count;
static int queue[CELLS];
static struct label plans[GUARD_COUNT];
static uint64_t dice = 2;

/* Lone pillars never cut the maze in two. */
void ai_start(void)
{
    for (int y = 0; y < SIDE; y++) {
        for (int x = 0; x < SIDE; x++) {
            bool is_border = x == 0 || y == 0 || x == SIDE - 1 || y == SIDE - 1;
            bool is_pillar = x % 2 == 0 && y % 2 == 0 && dice_roll(&dice, 2);
            is_wall[y * SIDE + x] = is_border || is_pillar;
        }
    }
}

/* A breadth-first search. Returns the number of steps, or -1 if there is no way. */
static int find_path(int start, int goal)
{
    PROF_SCOPE("Pathfind");
    static const int moves[] = {-1, 1, -SIDE, SIDE};
    int head = 0, tail = 0;
    queue[tail++] = start;
    seen_by_search[start] = ++search_count;
    for (int steps = 0; head < tail; steps++) {
        for (int ring_end = tail; head < ring_end; head++) {
            if (queue[head] == goal)
                return steps;
            for (size_t i = 0; i < sizeof moves / sizeof *moves; i++) {
                int cell = queue[head] + moves[i];
                if (!is_wall[cell] && seen_by_search[cell] != search_count) {
                    seen_by_search[cell] = search_count;
                    queue[tail++] = cell;
                }
            }
        }
    }
    return -1;
}

/* Odd rows are corridors without pillars. */
static int cell_near_post(int guard)
{
    int post = (guard + 1) * SIDE / (GUARD_COUNT + 1);
    int x = post + (int)dice_roll(&dice, 2 * PATROL_RANGE);
    int y = post + (int)dice_roll(&dice, 2 * PATROL_RANGE);
    return (y | 1) * SIDE + x;
}

void ai_think(uint64_t frame)
{
    PROF_SCOPE("AI");
    for (int guard = 0; guard < GUARD_COUNT; guard++) {
        bool is_lured = guard == 0 && frame % SLOW_FRAME_PERIOD == FIRST_SLOW_FRAME;
        int start = cell_near_post(guard);
        int steps = find_path(start, is_lured ? WALLED_IN_CELL : cell_near_post(guard));
        plans[guard] = steps < 0 ? label_format("guard %d: no way", guard)
                                 : label_format("guard %d: %d steps to go", guard, steps);
    }
}

const struct label *ai_plan(int guard)
{
    return &plans[guard];
}
