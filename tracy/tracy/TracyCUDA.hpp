/* Tracy's macros for CUDA. libprof does not time the GPU, so they make no code. */
#ifndef PROF_TRACY_CUDA_HPP
#define PROF_TRACY_CUDA_HPP

#ifndef PROF_OWN_BUILD_
#pragma GCC system_header
#endif

#include "Tracy.hpp"

namespace tracy
{
class CUDACtx;
}

#define TracyCUDAContext(...) nullptr
#define TracyCUDACollect(...)
#define TracyCUDAContextDestroy(...)
#define TracyCUDAContextName(...)
#define TracyCUDAStartProfiling(...)
#define TracyCUDAStopProfiling(...)

#endif
