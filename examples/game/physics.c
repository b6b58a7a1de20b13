/* The physics step. Plain scope names nest as the calls do: /Step/Find Pairs/Search Grid. */
#include "examples/game/physics.h"

#include "examples/game/jobs.h"
#include "examples/loop.h"

#include <math.h>
#include <prof.h>
#include <string.h>

enum {
    CELL_SIZE = 8,
    /* A border of empty cells spares the search its edge cases. */
    COLUMNS = BOX_WIDTH / CELL_SIZE + 2,
    ROWS = BOX_HEIGHT / CELL_SIZE + 2,
    MAX_PAIRS = 16 * BODY_COUNT,
    SWEEP_JOBS = 4,
    SWEEP_STEPS = 8,
    SOLVER_PASSES = 20,
    NO_BODY = -1,
};

struct pair {
    int a, b;
    bool touches;
    float normal_x, normal_y; /* from a to b */
};

static struct body bodies[BODY_COUNT];
static int first_in_cell[ROWS * COLUMNS], next_in_cell[BODY_COUNT];
static struct pair pairs[MAX_PAIRS];
static size_t pair_count;

void physics_start(void)
{
    uint64_t dice = 1;
    for (struct body *body = bodies; body < bodies + BODY_COUNT; body++) {
        body->x = (float)(BODY_RADIUS + dice_roll(&dice, BOX_WIDTH - 2 * BODY_RADIUS));
        body->y = (float)(BODY_RADIUS + dice_roll(&dice, BOX_HEIGHT - 2 * BODY_RADIUS));
        body->speed_x = (float)dice_roll(&dice, 200) / 100 - 1;
        body->speed_y = (float)dice_roll(&dice, 200) / 100 - 1;
    }
}

const struct body *physics_bodies(void)
{
    return bodies;
}

static int cell_of(const struct body *body)
{
    return ((int)body->y / CELL_SIZE + 1) * COLUMNS + (int)body->x / CELL_SIZE + 1;
}

static void build_grid(void)
{
    PROF_SCOPE("Build Grid");
    memset(first_in_cell, NO_BODY, sizeof first_in_cell);
    for (int i = 0; i < BODY_COUNT; i++) {
        int cell = cell_of(&bodies[i]);
        next_in_cell[i] = first_in_cell[cell];
        first_in_cell[cell] = i;
    }
}

/* A cell lists its bodies from the highest number down, so this finds each pair once. */
static void pair_with_cell(int a, int cell)
{
    for (int b = first_in_cell[cell]; b > a && pair_count < MAX_PAIRS; b = next_in_cell[b])
        pairs[pair_count++] = (struct pair){.a = a, .b = b};
}

static void search_grid(void)
{
    PROF_SCOPE("Search Grid");
    pair_count = 0;
    for (int a = 0; a < BODY_COUNT; a++)
        for (int row = -1; row <= 1; row++)
            for (int column = -1; column <= 1; column++)
                pair_with_cell(a, cell_of(&bodies[a]) + row * COLUMNS + column);
}

static void find_pairs(void)
{
    PROF_SCOPE("Find Pairs");
    build_grid();
    search_grid();
}

/* Follows both bodies through the coming frame, to the first moment at which they touch. */
static void sweep_pair(struct pair *pair)
{
    const struct body *a = &bodies[pair->a], *b = &bodies[pair->b];
    for (int step = 0; step < SWEEP_STEPS && !pair->touches; step++) {
        float time = (float)step / SWEEP_STEPS;
        float x = b->x - a->x + (b->speed_x - a->speed_x) * time;
        float y = b->y - a->y + (b->speed_y - a->speed_y) * time;
        float distance = sqrtf(x * x + y * y);
        if (distance > 0 && distance < 2 * BODY_RADIUS)
            *pair = (struct pair){pair->a, pair->b, true, x / distance, y / distance};
    }
}

static void sweep_pairs(int part, int worker)
{
    (void)worker;
    /* A worker has no scope open, so an absolute path puts the job under its caller. */
    PROF_SCOPE("/Step/Narrow Phase/Sweep");
    size_t end = pair_count * (size_t)(part + 1) / SWEEP_JOBS;
    for (size_t i = pair_count * (size_t)part / SWEEP_JOBS; i < end; i++)
        sweep_pair(&pairs[i]);
}

static void narrow_phase(void)
{
    PROF_SCOPE("Narrow Phase");
    jobs_run(sweep_pairs, SWEEP_JOBS);

    size_t contacts = 0;
    for (size_t i = 0; i < pair_count; i++)
        if (pairs[i].touches)
            pairs[contacts++] = pairs[i];
    pair_count = contacts;
    PROF_GAUGE("/Physics/Contacts", (double)contacts);
}

/* Equal masses that approach each other swap their speeds along the normal. */
static void solve_pass(void)
{
    PROF_SCOPE("Solve");
    for (const struct pair *pair = pairs; pair < pairs + pair_count; pair++) {
        struct body *a = &bodies[pair->a], *b = &bodies[pair->b];
        float approach = fmaxf(0, (a->speed_x - b->speed_x) * pair->normal_x +
                                      (a->speed_y - b->speed_y) * pair->normal_y);
        a->speed_x -= approach * pair->normal_x;
        a->speed_y -= approach * pair->normal_y;
        b->speed_x += approach * pair->normal_x;
        b->speed_y += approach * pair->normal_y;
    }
}

static void move_between_walls(float *position, float *speed, int size)
{
    float next = *position + *speed;
    if (next < BODY_RADIUS || next >= (float)(size - BODY_RADIUS))
        *speed = -*speed;
    else
        *position = next;
}

static void integrate(void)
{
    PROF_SCOPE("Integrate");
    for (struct body *body = bodies; body < bodies + BODY_COUNT; body++) {
        move_between_walls(&body->x, &body->speed_x, BOX_WIDTH);
        move_between_walls(&body->y, &body->speed_y, BOX_HEIGHT);
    }
}

void physics_step(void)
{
    PROF_SCOPE("Step");
    find_pairs();
    narrow_phase();
    for (int pass = 0; pass < SOLVER_PASSES; pass++)
        solve_pass();
    integrate();
}
