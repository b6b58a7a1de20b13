/* Tracy's lock classes, for code that names them: each is the plain lock. */
#ifndef PROF_TRACY_LOCK_HPP
#define PROF_TRACY_LOCK_HPP

#ifndef PROF_OWN_BUILD_
#pragma GCC system_header
#endif

#include "TracyScoped.hpp"

#ifdef TRACY_ENABLE

namespace tracy
{

template <class Mutex> class Lockable : public Mutex
{
  public:
    Lockable(const SourceLocationData *)
    {
    }

    void Mark(const SourceLocationData *)
    {
    }

    void CustomName(const char *, size_t)
    {
    }
};

template <class Mutex> using SharedLockable = Lockable<Mutex>;

} // namespace tracy

#endif

#endif
