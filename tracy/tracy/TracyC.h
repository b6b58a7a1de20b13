/* Tracy's C macros, on libprof. docs/tracy.md says what each becomes. Those that end in a
 * semicolon in Tracy do so here. */
#ifndef PROF_TRACY_C_H
#define PROF_TRACY_C_H

#ifndef PROF_OWN_BUILD_
#pragma GCC system_header
#endif

#include "../client/prof_tracy_c.h"

enum TracyPlotFormatEnum {
    TracyPlotFormatNumber,
    TracyPlotFormatMemory,
    TracyPlotFormatPercentage,
    TracyPlotFormatWatt
};

/* The last arguments, a colour or the depth of a call stack, mean nothing here. */
#ifdef TRACY_ENABLE
#define PROF_TRACY_C_ZONE_AT_(site, zone, name, active, ...) \
    PROF_TRACY_SITE_(site, name)                             \
    TracyCZoneCtx zone = prof_tracy_context_(                \
        (PROF_TRACY_SKIP_(__VA_ARGS__), PROF_TRACY_BEGIN_(site, name, active)));
#define PROF_TRACY_C_ZONE_(...) \
    PROF_TRACY_C_ZONE_AT_(TracyConcat(prof_site_, __COUNTER__), __VA_ARGS__)
#define PROF_TRACY_STATEMENT_(...) __VA_ARGS__;
#else
#define PROF_TRACY_C_ZONE_(...)
#define PROF_TRACY_STATEMENT_(...)
#endif
#define PROF_TRACY_C_DO_(...) PROF_TRACY_STATEMENT_(PROF_TRACY_DO_(__VA_ARGS__))
#define PROF_TRACY_C_SKIP_(...) PROF_TRACY_STATEMENT_(PROF_TRACY_SKIP_(__VA_ARGS__))

#define TracyCZone(zone, active) PROF_TRACY_C_ZONE_(zone, __func__, active, 0)
#define TracyCZoneC(zone, color, active) PROF_TRACY_C_ZONE_(zone, __func__, active, color)
#define TracyCZoneS(zone, depth, active) PROF_TRACY_C_ZONE_(zone, __func__, active, depth)
#define TracyCZoneCS(zone, color, depth, active) \
    PROF_TRACY_C_ZONE_(zone, __func__, active, color, depth)
#define TracyCZoneN(zone, name, active) PROF_TRACY_C_ZONE_(zone, name, active, 0)
#define TracyCZoneNC(zone, name, color, active) PROF_TRACY_C_ZONE_(zone, name, active, color)
#define TracyCZoneNS(zone, name, depth, active) PROF_TRACY_C_ZONE_(zone, name, active, depth)
#define TracyCZoneNCS(zone, name, color, depth, active) \
    PROF_TRACY_C_ZONE_(zone, name, active, color, depth)

#define TracyCZoneEnd(zone) PROF_TRACY_C_DO_(___tracy_emit_zone_end(zone))
#define TracyCZoneText(...) PROF_TRACY_C_DO_(___tracy_emit_zone_text(__VA_ARGS__))
#define TracyCZoneName(...) PROF_TRACY_C_DO_(___tracy_emit_zone_name(__VA_ARGS__))
#define TracyCZoneValue(...) PROF_TRACY_C_DO_(___tracy_emit_zone_value(__VA_ARGS__))

#define TracyCFrameMark PROF_TRACY_C_DO_(prof_frame())
#define TracyCFrameMarkNamed(name) PROF_TRACY_C_DO_(___tracy_emit_frame_mark(name))
#define TracyCFrameMarkStart(name) PROF_TRACY_C_DO_(___tracy_emit_frame_mark_start(name))
#define TracyCFrameMarkEnd(name) PROF_TRACY_C_DO_(___tracy_emit_frame_mark_end(name))

#define TracyCPlot(name, value) PROF_TRACY_STATEMENT_(PROF_TRACY_PLOT_(name, value))
#define TracyCPlotF(name, value) TracyCPlot(name, (float)(value))
#define TracyCPlotI(name, value) TracyCPlot(name, (int64_t)(value))

#define PROF_TRACY_C_MESSAGE_(...) PROF_TRACY_STATEMENT_(PROF_TRACY_MESSAGE_(__VA_ARGS__))
#define TracyCMessage(text, size) PROF_TRACY_C_MESSAGE_(text, size, 0)
#define TracyCMessageC(text, size, color) PROF_TRACY_C_MESSAGE_(text, size, color)
#define TracyCMessageS(text, size, depth) PROF_TRACY_C_MESSAGE_(text, size, depth)
#define TracyCMessageCS(text, size, color, depth) PROF_TRACY_C_MESSAGE_(text, size, color, depth)
#define TracyCMessageL(text) TracyCMessage(text, SIZE_MAX)
#define TracyCMessageLC(text, color) TracyCMessageC(text, SIZE_MAX, color)
#define TracyCMessageLS(text, depth) TracyCMessageS(text, SIZE_MAX, depth)
#define TracyCMessageLCS(text, color, depth) TracyCMessageCS(text, SIZE_MAX, color, depth)

#define TracyCSetThreadName(name) prof_tracy_thread_name_(name);
#define TracyCFiberEnter(name) PROF_TRACY_C_DO_(prof_fiber_enter(name))
#define TracyCFiberLeave PROF_TRACY_C_DO_(prof_fiber_leave())

/* libprof records whether or not anyone watches. */
#define TracyCIsConnected PROF_TRACY_ON_
#define TracyCIsStarted PROF_TRACY_ON_

/* The rest makes no code. A lock's context is NULL, and never asks for TracyCLockAfterLock. */
#define TracyCBeginSamplingProfiling() 0
#define TracyCEndSamplingProfiling() PROF_TRACY_SKIP_(0)
#define TracyCLockAnnounce(lock) PROF_TRACY_STATEMENT_((lock) = NULL)
#define TracyCLockBeforeLock(lock) PROF_TRACY_STATEMENT_(___tracy_before_lock_lockable_ctx(lock))
#ifndef TRACY_ENABLE
#define TracyCLockCtx(lock)
#endif
#define TracyCAppInfo(...) PROF_TRACY_C_SKIP_(__VA_ARGS__)
#define TracyCFrameImage(...) PROF_TRACY_C_SKIP_(__VA_ARGS__)
#define TracyCLockAfterLock(...) PROF_TRACY_C_SKIP_(__VA_ARGS__)
#define TracyCLockAfterTryLock(...) PROF_TRACY_C_SKIP_(__VA_ARGS__)
#define TracyCLockAfterUnlock(...) PROF_TRACY_C_SKIP_(__VA_ARGS__)
#define TracyCLockCustomName(...) PROF_TRACY_C_SKIP_(__VA_ARGS__)
#define TracyCLockMark(...) PROF_TRACY_C_SKIP_(__VA_ARGS__)
#define TracyCLockTerminate(...) PROF_TRACY_C_SKIP_(__VA_ARGS__)
#define TracyCPlotConfig(...) PROF_TRACY_C_SKIP_(__VA_ARGS__)
#define TracyCZoneColor(...) PROF_TRACY_C_SKIP_(__VA_ARGS__)
#define TracyCMemoryDiscard(...) PROF_TRACY_C_SKIP_(__VA_ARGS__)
#define TracyCSecureMemoryDiscard(...) PROF_TRACY_C_SKIP_(__VA_ARGS__)

#define TracyCAlloc(...) PROF_TRACY_SKIP_(__VA_ARGS__)
#define TracyCAllocN(...) PROF_TRACY_SKIP_(__VA_ARGS__)
#define TracyCAllocS(...) PROF_TRACY_SKIP_(__VA_ARGS__)
#define TracyCAllocNS(...) PROF_TRACY_SKIP_(__VA_ARGS__)
#define TracyCFree(...) PROF_TRACY_SKIP_(__VA_ARGS__)
#define TracyCFreeN(...) PROF_TRACY_SKIP_(__VA_ARGS__)
#define TracyCFreeS(...) PROF_TRACY_SKIP_(__VA_ARGS__)
#define TracyCFreeNS(...) PROF_TRACY_SKIP_(__VA_ARGS__)
#define TracyCMemoryDiscardS(...) PROF_TRACY_SKIP_(__VA_ARGS__)
#define TracyCSecureAlloc(...) PROF_TRACY_SKIP_(__VA_ARGS__)
#define TracyCSecureAllocN(...) PROF_TRACY_SKIP_(__VA_ARGS__)
#define TracyCSecureAllocS(...) PROF_TRACY_SKIP_(__VA_ARGS__)
#define TracyCSecureAllocNS(...) PROF_TRACY_SKIP_(__VA_ARGS__)
#define TracyCSecureFree(...) PROF_TRACY_SKIP_(__VA_ARGS__)
#define TracyCSecureFreeN(...) PROF_TRACY_SKIP_(__VA_ARGS__)
#define TracyCSecureFreeS(...) PROF_TRACY_SKIP_(__VA_ARGS__)
#define TracyCSecureFreeNS(...) PROF_TRACY_SKIP_(__VA_ARGS__)
#define TracyCSecureMemoryDiscardS(...) PROF_TRACY_SKIP_(__VA_ARGS__)

#endif
