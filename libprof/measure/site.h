/* Sites, the places where scopes begin, and the paths that their names lead to. */
#pragma once

#include "libprof/base/symbol.h"
#include "libprof/prof.h"

/* What stands for any site or path past a limit, and the path of time outside every scope. */
extern const struct symbol overflow_site, overflow_path, unscoped_path;

enum {
    PATH_INDEXES = MAX_PATHS + 2, /* every path's index is below this */
    MAX_LATER_NAMES = 100,
    SITE_FLAG_BITS = 4,
    SITE_FLAGS = PROF_IDLE_ | PROF_BLOCK_ | PROF_REQUEST_FLAG_, /* those that a site's key keeps */
};

/* The same name on the same line gives the same symbol, also from another copy of an inline
 * function, or from a plugin that has been loaded again. It fills in the site's key too. */
const struct symbol *site_resolve(struct prof_site *site);

/* The symbol behind a handle. */
const struct symbol *site_lookup(const char *name);

/* The same two, for a name whose slashes part no path. */
void site_resolve_verbatim(struct prof_site *site);
const struct symbol *site_lookup_verbatim(const char *name, size_t length);

/* For a name that a scope of this site gets once it has begun. NULL if the site has had too many:
 * those are then apt to be addresses or ids, which would use up every path. */
const struct symbol *site_lookup_later_name(const struct symbol *site, const char *name,
                                            size_t length);

static inline bool site_is_later_name(const struct symbol *site)
{
    return !site->parent && site->number;
}

/* Below 2^21, and above any flags alone: so a site that is not yet resolved matches nothing. */
static inline uint32_t site_key(const struct symbol *site, unsigned flags)
{
    return (site->index + 1) << SITE_FLAG_BITS | flags;
}

/* The site's path when `caller` is the innermost open one, which is NULL if there is none. */
const struct symbol *site_path(const struct symbol *site, const struct symbol *caller);
