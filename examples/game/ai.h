/* Guards that plan their way through a maze. */
#pragma once

#include "examples/game/label.h"

#include <stdint.h>

enum {
    GUARD_COUNT = 12,
};

void ai_start(void);
void ai_think(uint64_t frame);

/* What a guard is about to do. */
const struct label *ai_plan(int guard);
