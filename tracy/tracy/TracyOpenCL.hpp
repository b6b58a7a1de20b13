/* Tracy's macros for OpenCL. libprof does not time the GPU, so they make no code. */
#ifndef PROF_TRACY_OPENCL_HPP
#define PROF_TRACY_OPENCL_HPP

#ifndef PROF_OWN_BUILD_
#pragma GCC system_header
#endif

#include "Tracy.hpp"

using TracyCLCtx = void *;

#define TracyCLContext(...) nullptr
#define TracyCLNamedZone(...)
#define TracyCLNamedZoneC(...)
#define TracyCLNamedZoneS(...)
#define TracyCLNamedZoneCS(...)
#define TracyCLZone(...)
#define TracyCLZoneC(...)
#define TracyCLZoneS(...)
#define TracyCLZoneCS(...)
#define TracyCLZoneTransient(...)
#define TracyCLZoneTransientS(...)
#define TracyCLContextName(...)
#define TracyCLNamedZoneSetEvent(...)
#define TracyCLZoneSetEvent(...)
#define TracyCLCollect(...)
#define TracyCLDestroy(...)

#endif
