/* Each call strengthens a habit, and each frame weakens it. */
#include "preload/habit.h"

#include "preload/base.h"

#include <sys/param.h>

enum {
    GAIN = 3, /* so it takes calls in more than a third of the frames */
    ENOUGH = 7,
    MOST = 64,
};

static struct habit *find_or_replace(struct habits *habits, const void *from)
{
    struct habit *weakest = habits->items;
    for (struct habit *habit = weakest; habit < habits->items + COUNT_OF(habits->items); habit++) {
        if (habit->from == from)
            return habit;
        weakest = habit->strength < weakest->strength ? habit : weakest;
    }
    *weakest = (struct habit){.from = from};
    return weakest;
}

bool habits_note(struct habits *habits, const void *from, enum habit_evidence evidence)
{
    struct habit *habit = find_or_replace(habits, from);
    bool counts = evidence == HABIT_EACH_CALL ||
                  (!habit->counted && (evidence == HABIT_EACH_FRAME || habit->strength >= ENOUGH));
    if (counts)
        habit->strength = MIN(habit->strength + GAIN, MOST);
    habit->counted = true;
    return habit->strength >= ENOUGH;
}

void habits_end_frame(struct habits *habits)
{
    for (size_t i = 0; i < COUNT_OF(habits->items); i++) {
        habits->items[i].strength -= habits->items[i].strength > 0;
        habits->items[i].counted = false;
    }
}
