/* Sites, the places where scopes begin, and the paths that their names lead to. */
#include "libprof/measure/site.h"

#include "libprof/base/atomic.h"
#include "protocol/summary.h"

#define UNNAMED "(unnamed)"

const struct symbol overflow_site = {.text = "/" OVERFLOW_NAME, .index = MAX_SITES};
const struct symbol overflow_path = {.text = OVERFLOW_NAME, .index = MAX_PATHS, .depth = 1};
const struct symbol unscoped_path = {.text = UNSCOPED_NAME, .index = MAX_PATHS + 1, .depth = 1};

const struct symbol *site_resolve(struct prof_site *site)
{
    const struct symbol *symbol = LOAD_ACQUIRE(site->scope);
    if (symbol)
        return symbol;

    /* Of a long file name, the end says most. The serial tells two sites on a line apart. */
    size_t length = strlen(site->file);
    const char *file = site->file + (length > SUMMARY_MAX_NAME ? length - SUMMARY_MAX_NAME : 0);
    uint64_t number = (uint64_t)site->serial << 32 | site->line;
    symbol =
        symbol_intern(SYMBOL_SITE, symbol_intern(SYMBOL_FILE, NULL, 0, file), number, site->name);
    symbol = symbol ? symbol : &overflow_site;
    STORE(site->key, site_key(symbol, site->flags));
    STORE_RELEASE(site->scope, symbol);
    return symbol;
}

prof_scope *prof_lookup(const char *name)
{
    const struct symbol *symbol = symbol_intern(SYMBOL_SITE, NULL, 0, name ? name : "");
    return (prof_scope *)(symbol ? symbol : &overflow_site);
}

static const struct symbol *path_below(const struct symbol *parent, const char *name)
{
    if (!parent && strcmp(name, OVERFLOW_NAME) == 0)
        return &overflow_path;
    if (!parent && strcmp(name, UNSCOPED_NAME) == 0)
        return &unscoped_path;
    if (parent == &overflow_path || (parent && parent->depth >= SUMMARY_MAX_DEPTH))
        return &overflow_path;
    const struct symbol *path = symbol_intern(SYMBOL_PATH, parent, 0, name);
    return path ? path : &overflow_path;
}

const struct symbol *site_path(const struct symbol *site, const struct symbol *caller)
{
    char name[SUMMARY_MAX_NAME + 1], *rest = NULL;
    memcpy(name, site->text, strlen(site->text) + 1);
    const struct symbol *path = *name == '/' ? NULL : caller;
    const char *part = strtok_r(name, "/", &rest);
    for (part = part ? part : UNNAMED; part; part = strtok_r(NULL, "/", &rest))
        path = path_below(path, part);

    const struct symbol *none = NULL;
    if (site->parent && path->index < MAX_PATHS)
        COMPARE_SWAP(((struct symbol *)path)->site, &none, site);
    return path;
}
