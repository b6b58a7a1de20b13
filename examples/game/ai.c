/* Guards that plan their way through a maze, with the classic cause of a slow frame: now and then
 * the goal cannot be reached, and the search visits the whole maze to find that out. That happens
 * on a worker, while the frame's own thread only waits. */
#include "examples/game/ai.h"

#include "examples/game/jobs.h"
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
static struct search {
    uint32_t number, seen_by[CELLS];
    int queue[CELLS];
} searches[WORKER_COUNT];
static struct route {
    int start, goal, steps;
} routes[GUARD_COUNT];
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
static int find_path(struct search *search, int start, int goal)
{
    static const int moves[] = {-1, 1, -SIDE, SIDE};
    int head = 0, tail = 0;
    search->queue[tail++] = start;
    search->seen_by[start] = ++search->number;
    for (int steps = 0; head < tail; steps++) {
        for (int ring_end = tail; head < ring_end; head++) {
            if (search->queue[head] == goal)
                return steps;
            for (size_t i = 0; i < sizeof moves / sizeof *moves; i++) {
                int cell = search->queue[head] + moves[i];
                if (!is_wall[cell] && search->seen_by[cell] != search->number) {
                    search->seen_by[cell] = search->number;
                    search->queue[tail++] = cell;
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

static void plan_route(int guard, int worker)
{
    PROF_SCOPE("/AI/Pathfind");
    struct route *route = &routes[guard];
    route->steps = find_path(&searches[worker], route->start, route->goal);
}

void ai_think(uint64_t frame)
{
    PROF_SCOPE("AI");
    for (int guard = 0; guard < GUARD_COUNT; guard++) {
        bool is_lured = guard == 0 && frame % SLOW_FRAME_PERIOD == FIRST_SLOW_FRAME;
        routes[guard].start = cell_near_post(guard);
        routes[guard].goal = is_lured ? WALLED_IN_CELL : cell_near_post(guard);
    }
    jobs_run(plan_route, GUARD_COUNT);

    for (int guard = 0; guard < GUARD_COUNT; guard++) {
        int steps = routes[guard].steps;
        if (steps < 0)
            prof_note("guard %d cannot reach cell %d", guard, routes[guard].goal);
        plans[guard] = steps < 0 ? label_format("guard %d: no way", guard)
                                 : label_format("guard %d: %d steps to go", guard, steps);
    }
}

const struct label *ai_plan(int guard)
{
    return &plans[guard];
}
