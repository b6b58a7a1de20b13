/* Tracy's macros for OpenGL. libprof does not time the GPU, so they make no code. */
#ifndef PROF_TRACY_OPENGL_HPP
#define PROF_TRACY_OPENGL_HPP

#ifndef PROF_OWN_BUILD_
#pragma GCC system_header
#endif

#include "Tracy.hpp"

#define TracyGpuContext
#define TracyGpuCollect
#define TracyGpuNamedZone(...)
#define TracyGpuNamedZoneC(...)
#define TracyGpuNamedZoneS(...)
#define TracyGpuNamedZoneCS(...)
#define TracyGpuZone(...)
#define TracyGpuZoneC(...)
#define TracyGpuZoneS(...)
#define TracyGpuZoneCS(...)
#define TracyGpuZoneTransient(...)
#define TracyGpuZoneTransientS(...)
#define TracyGpuContextName(...)

#endif
