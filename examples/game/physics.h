/* Discs that bounce about in a box. */
#pragma once

#include <stddef.h>

enum {
    BOX_WIDTH = 640,
    BOX_HEIGHT = 360,
    BODY_COUNT = 4000,
    BODY_RADIUS = 3,
};

/* In pixels, and pixels per frame. A body's centre stays at least its radius from the walls. */
struct body {
    float x, y;
    float speed_x, speed_y;
};

void physics_start(void);
void physics_step(void);
const struct body *physics_bodies(void);
