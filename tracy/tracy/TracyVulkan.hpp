/* Tracy's macros for Vulkan. libprof does not time the GPU, so they make no code. */
#ifndef PROF_TRACY_VULKAN_HPP
#define PROF_TRACY_VULKAN_HPP

#ifndef PROF_OWN_BUILD_
#pragma GCC system_header
#endif

#include "Tracy.hpp"

namespace tracy
{
class VkCtx;
}

using TracyVkCtx = tracy::VkCtx *;

#define TracyVkContext(...) nullptr
#define TracyVkContextCalibrated(...) nullptr
#define TracyVkContextHostCalibrated(...) nullptr
#define TracyVkNamedZone(...)
#define TracyVkNamedZoneC(...)
#define TracyVkNamedZoneS(...)
#define TracyVkNamedZoneCS(...)
#define TracyVkZone(...)
#define TracyVkZoneC(...)
#define TracyVkZoneS(...)
#define TracyVkZoneCS(...)
#define TracyVkZoneTransient(...)
#define TracyVkZoneTransientS(...)
#define TracyVkContextName(...)
#define TracyVkCollect(...)
#define TracyVkCollectHost(...)
#define TracyVkDestroy(...)

#endif
