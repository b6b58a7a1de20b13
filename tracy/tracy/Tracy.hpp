/* Tracy's C++ macros, on libprof. docs/tracy.md says what each becomes. */
#ifndef PROF_TRACY_HPP
#define PROF_TRACY_HPP

#ifndef PROF_OWN_BUILD_
#pragma GCC system_header
#endif

#include "../client/TracyLock.hpp"
#include "../client/TracyProfiler.hpp"
#include "../client/TracyScoped.hpp"
#include "../common/TracyColor.hpp"
#include "../common/TracySystem.hpp"

/* The last arguments, a colour or the depth of a call stack, mean nothing here. */
#ifdef TRACY_ENABLE
#define PROF_TRACY_ZONE_(zone, begin, ...) \
    tracy::ScopedZone zone(tracy::ScopedZone::Token{(PROF_TRACY_SKIP_(__VA_ARGS__), begin)})
#define PROF_TRACY_FUNCTION_(zone, active, ...) \
    PROF_TRACY_ZONE_(zone, PROF_TRACY_BEGIN_FUNCTION_(active), __VA_ARGS__)
#define PROF_TRACY_NAMED_AT_(site, zone, name, active, ...) \
    PROF_TRACY_SITE_(site, name)                            \
    PROF_TRACY_ZONE_(zone, PROF_TRACY_BEGIN_(site, name, active), __VA_ARGS__)
#define PROF_TRACY_NAMED_(...) \
    PROF_TRACY_NAMED_AT_(TracyConcat(prof_site_, __COUNTER__), __VA_ARGS__)
#define PROF_TRACY_TRANSIENT_(zone, name, active, ...)                                         \
    PROF_TRACY_ZONE_(zone,                                                                     \
                     (active) ? PROF_TRACY_BEGIN_OF_(PROF_TRACY_LOOKUP_(name, SIZE_MAX)) : 0U, \
                     __VA_ARGS__)
#define ZoneIsActiveV(zone) (zone).IsActive()
#else
#define PROF_TRACY_FUNCTION_(...)
#define PROF_TRACY_NAMED_(...)
#define PROF_TRACY_TRANSIENT_(...)
#define ZoneIsActiveV(zone) false
#endif

#define ZoneNamed(zone, active) PROF_TRACY_FUNCTION_(zone, active, 0)
#define ZoneNamedC(zone, color, active) PROF_TRACY_FUNCTION_(zone, active, color)
#define ZoneNamedS(zone, depth, active) PROF_TRACY_FUNCTION_(zone, active, depth)
#define ZoneNamedCS(zone, color, depth, active) PROF_TRACY_FUNCTION_(zone, active, color, depth)
#define ZoneNamedN(zone, name, active) PROF_TRACY_NAMED_(zone, name, active, 0)
#define ZoneNamedNC(zone, name, color, active) PROF_TRACY_NAMED_(zone, name, active, color)
#define ZoneNamedNS(zone, name, depth, active) PROF_TRACY_NAMED_(zone, name, active, depth)
#define ZoneNamedNCS(zone, name, color, depth, active) \
    PROF_TRACY_NAMED_(zone, name, active, color, depth)

#define ZoneTransient(zone, active) PROF_TRACY_FUNCTION_(zone, active, 0)
#define ZoneTransientS(zone, depth, active) PROF_TRACY_FUNCTION_(zone, active, depth)
#define ZoneTransientN(zone, name, active) PROF_TRACY_TRANSIENT_(zone, name, active, 0)
#define ZoneTransientNC(zone, name, color, active) PROF_TRACY_TRANSIENT_(zone, name, active, color)
#define ZoneTransientNS(zone, name, depth, active) PROF_TRACY_TRANSIENT_(zone, name, active, depth)

/* Programs use this variable's name in macros of their own. An inner one is meant to hide it. */
#ifdef TRACY_ENABLE
/* clang-format off */
#define PROF_TRACY_SCOPED_(form, ...)              \
    _Pragma("GCC diagnostic push")                 \
    _Pragma("GCC diagnostic ignored \"-Wshadow\"") \
    form(___tracy_scoped_zone, __VA_ARGS__);       \
    _Pragma("GCC diagnostic pop")
/* clang-format on */
#else
#define PROF_TRACY_SCOPED_(...)
#endif

#define ZoneScoped PROF_TRACY_SCOPED_(ZoneNamed, true)
#define ZoneScopedC(color) PROF_TRACY_SCOPED_(ZoneNamedC, color, true)
#define ZoneScopedS(depth) PROF_TRACY_SCOPED_(ZoneNamedS, depth, true)
#define ZoneScopedCS(color, depth) PROF_TRACY_SCOPED_(ZoneNamedCS, color, depth, true)
#define ZoneScopedN(name) PROF_TRACY_SCOPED_(ZoneNamedN, name, true)
#define ZoneScopedNC(name, color) PROF_TRACY_SCOPED_(ZoneNamedNC, name, color, true)
#define ZoneScopedNS(name, depth) PROF_TRACY_SCOPED_(ZoneNamedNS, name, depth, true)
#define ZoneScopedNCS(name, color, depth) PROF_TRACY_SCOPED_(ZoneNamedNCS, name, color, depth, true)

#define ZoneTextV(zone, ...) PROF_TRACY_DO_((zone).Text(__VA_ARGS__))
#define ZoneTextVF(zone, ...) PROF_TRACY_DO_((zone).TextFmt(__VA_ARGS__))
#define ZoneNameV(zone, ...) PROF_TRACY_DO_((zone).Name(__VA_ARGS__))
#define ZoneNameVF(zone, ...) PROF_TRACY_DO_((zone).NameFmt(__VA_ARGS__))
#define ZoneValueV(zone, ...) PROF_TRACY_DO_((zone).Value(__VA_ARGS__))
#define ZoneColorV(zone, ...) PROF_TRACY_SKIP_(zone, __VA_ARGS__)

#define ZoneText(...) ZoneTextV(___tracy_scoped_zone, __VA_ARGS__)
#define ZoneTextF(...) ZoneTextVF(___tracy_scoped_zone, __VA_ARGS__)
#define ZoneName(...) ZoneNameV(___tracy_scoped_zone, __VA_ARGS__)
#define ZoneNameF(...) ZoneNameVF(___tracy_scoped_zone, __VA_ARGS__)
#define ZoneValue(...) ZoneValueV(___tracy_scoped_zone, __VA_ARGS__)
#define ZoneColor(...) PROF_TRACY_SKIP_(__VA_ARGS__)
#define ZoneIsActive ZoneIsActiveV(___tracy_scoped_zone)

#define FrameMark PROF_TRACY_DO_(prof_frame())
#define FrameMarkNamed(name) PROF_TRACY_FRAME_(name, PROF_TRACY_BOTH_EDGES_)
#define FrameMarkStart(name) PROF_TRACY_FRAME_(name, PROF_TRACY_BEGIN_EDGE_)
#define FrameMarkEnd(name) PROF_TRACY_FRAME_(name, PROF_TRACY_END_EDGE_)

#define TracyPlot(name, value) PROF_TRACY_PLOT_(name, value)

#define TracyMessage(text, size) PROF_TRACY_MESSAGE_(text, size, 0)
#define TracyMessageC(text, size, color) PROF_TRACY_MESSAGE_(text, size, color)
#define TracyMessageS(text, size, depth) PROF_TRACY_MESSAGE_(text, size, depth)
#define TracyMessageCS(text, size, color, depth) PROF_TRACY_MESSAGE_(text, size, color, depth)
#define TracyMessageL(text) TracyMessage(text, SIZE_MAX)
#define TracyMessageLC(text, color) TracyMessageC(text, SIZE_MAX, color)
#define TracyMessageLS(text, depth) TracyMessageS(text, SIZE_MAX, depth)
#define TracyMessageLCS(text, color, depth) TracyMessageCS(text, SIZE_MAX, color, depth)

#define TracyFiberEnter(name) PROF_TRACY_DO_(prof_fiber_enter(name))
#define TracyFiberEnterHint(name, hint) \
    PROF_TRACY_DO_((PROF_TRACY_SKIP_(hint), prof_fiber_enter(name)))
#define TracyFiberLeave PROF_TRACY_DO_(prof_fiber_leave())

/* libprof records whether or not anyone watches. */
#define TracyIsConnected (PROF_TRACY_ON_ != 0)
#define TracyIsStarted (PROF_TRACY_ON_ != 0)

/* A lock is the plain one. */
#define LockableBase(...) __VA_ARGS__
#define SharedLockableBase(...) __VA_ARGS__
#define TracyLockable(type, variable) type variable
#define TracySharedLockable(type, variable) type variable
#define TracyLockableN(type, variable, description) type variable
#define TracySharedLockableN(type, variable, description) type variable
#define LockMark(variable) (void)(variable)

/* The rest makes no code. */
#define TracyNoop PROF_TRACY_SKIP_(0)
#define TracySetProgramName(...) PROF_TRACY_SKIP_(__VA_ARGS__);
#define FrameImage(...) PROF_TRACY_SKIP_(__VA_ARGS__)
#define LockableName(...) PROF_TRACY_SKIP_(__VA_ARGS__)
#define TracyAppInfo(...) PROF_TRACY_SKIP_(__VA_ARGS__)
#define TracyParameterRegister(...) PROF_TRACY_SKIP_(__VA_ARGS__)
#define TracyParameterSetup(...) PROF_TRACY_SKIP_(__VA_ARGS__)
#define TracyPlotConfig(...) PROF_TRACY_SKIP_(__VA_ARGS__)
#define TracySourceCallbackRegister(...) PROF_TRACY_SKIP_(__VA_ARGS__)

#define TracyAlloc(...) PROF_TRACY_SKIP_(__VA_ARGS__)
#define TracyAllocN(...) PROF_TRACY_SKIP_(__VA_ARGS__)
#define TracyAllocS(...) PROF_TRACY_SKIP_(__VA_ARGS__)
#define TracyAllocNS(...) PROF_TRACY_SKIP_(__VA_ARGS__)
#define TracyFree(...) PROF_TRACY_SKIP_(__VA_ARGS__)
#define TracyFreeN(...) PROF_TRACY_SKIP_(__VA_ARGS__)
#define TracyFreeS(...) PROF_TRACY_SKIP_(__VA_ARGS__)
#define TracyFreeNS(...) PROF_TRACY_SKIP_(__VA_ARGS__)
#define TracyMemoryDiscard(...) PROF_TRACY_SKIP_(__VA_ARGS__)
#define TracyMemoryDiscardS(...) PROF_TRACY_SKIP_(__VA_ARGS__)
#define TracySecureAlloc(...) PROF_TRACY_SKIP_(__VA_ARGS__)
#define TracySecureAllocN(...) PROF_TRACY_SKIP_(__VA_ARGS__)
#define TracySecureAllocS(...) PROF_TRACY_SKIP_(__VA_ARGS__)
#define TracySecureAllocNS(...) PROF_TRACY_SKIP_(__VA_ARGS__)
#define TracySecureFree(...) PROF_TRACY_SKIP_(__VA_ARGS__)
#define TracySecureFreeN(...) PROF_TRACY_SKIP_(__VA_ARGS__)
#define TracySecureFreeS(...) PROF_TRACY_SKIP_(__VA_ARGS__)
#define TracySecureFreeNS(...) PROF_TRACY_SKIP_(__VA_ARGS__)
#define TracySecureMemoryDiscard(...) PROF_TRACY_SKIP_(__VA_ARGS__)
#define TracySecureMemoryDiscardS(...) PROF_TRACY_SKIP_(__VA_ARGS__)

#endif
