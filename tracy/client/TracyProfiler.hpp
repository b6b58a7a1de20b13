/* Tracy's start and end, which libprof sees to by itself. */
#ifndef PROF_TRACY_PROFILER_HPP
#define PROF_TRACY_PROFILER_HPP

#ifndef PROF_OWN_BUILD_
#pragma GCC system_header
#endif

#include "TracyScoped.hpp"

#ifdef TRACY_ENABLE

namespace tracy
{

enum class PlotFormatType : uint8_t {
    Number,
    Memory,
    Percentage,
};

PROF_TRACY_INLINE_ void StartupProfiler()
{
}

/* Not prof_shutdown, which is for good: a program may start Tracy again. */
PROF_TRACY_INLINE_ void ShutdownProfiler()
{
}

PROF_TRACY_INLINE_ bool IsProfilerStarted()
{
    return PROF_TRACY_ON_;
}

PROF_TRACY_INLINE_ bool ProfilerAvailable()
{
    return PROF_TRACY_ON_;
}

} // namespace tracy

#endif

#endif
