/* A C library that was written for Tracy, and includes its header by the bare name. */
#include "TracyC.h"

void library_step(int frame);

#ifdef TRACY_ENABLE
static TracyCZoneCtx begin_task(void)
{
    TracyCZoneN(zone, "Task", 1);
    return zone;
}

static void run_script(void)
{
    uint64_t location = ___tracy_alloc_srcloc_name(1, "a.lua", 5, "f", 1, "Script and more", 6, 0);
    TracyCZoneCtx zone = ___tracy_emit_zone_begin_alloc(location, 1);
    TracyCZoneEnd(zone);
}
#endif

void library_step(int frame)
{
    TracyCZone(step, 1);
    TracyCZoneNC(never, "Never", 0xff0000, 0);
#ifdef TRACY_ENABLE
    const TracyCZoneCtx task = begin_task();
    TracyCZoneName(task, "solve", 5);
    run_script();
    TracyCZoneEnd(task);

    TracyCLockCtx lock;
    TracyCLockAnnounce(lock);
    int wanted = TracyCLockBeforeLock(lock);
    if (wanted)
        TracyCLockAfterLock(lock);
#endif
    TracyCPlotI("Frame", frame);
    (void)frame;
    TracyCZoneEnd(never);
    TracyCZoneEnd(step) /* it brings its semicolon */
}
