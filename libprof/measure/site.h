/* Sites, the places where scopes begin, and the paths that their names lead to. */
#pragma once

#include "libprof/base/symbol.h"
#include "libprof/prof.h"

/* What stands for any site or path past a limit, and the path of time outside every scope. */
extern const struct symbol overflow_site, overflow_path, unscoped_path;

/* Every path's index is below this. */
enum {
    PATH_INDEXES = MAX_PATHS + 2
};

/* The same source line gives the same symbol, also from a plugin that has been loaded again. */
const struct symbol *site_resolve(struct prof_site *site);

/* What a site adds to its caller's key. Never 0, below 2^31, and distinct for each set of flags. */
static inline uint64_t site_key(const struct symbol *site, unsigned flags)
{
    return site->index + 1 + flags * ((1U << 20) + PROF_CACHE_SLOTS_ / 4);
}

static inline uint32_t site_line(const struct symbol *site)
{
    return (uint32_t)site->number;
}

/* The site's path when `caller` is the innermost open one, which is NULL if there is none. */
const struct symbol *site_path(const struct symbol *site, const struct symbol *caller);
