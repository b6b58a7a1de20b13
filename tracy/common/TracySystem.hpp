/* Tracy's names of threads, which are the kernel's. */
#ifndef PROF_TRACY_SYSTEM_HPP
#define PROF_TRACY_SYSTEM_HPP

#ifndef PROF_OWN_BUILD_
#pragma GCC system_header
#endif

#include "../prof_tracy.h"

namespace tracy
{

PROF_TRACY_INLINE_ void SetThreadName(const char *name)
{
    prof_tracy_thread_name_(name);
}

PROF_TRACY_INLINE_ void SetThreadNameWithHint(const char *name, int32_t)
{
    prof_tracy_thread_name_(name);
}

} // namespace tracy

#endif
