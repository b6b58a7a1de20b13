/* Sites, the places where scopes begin, and the paths that their names lead to. */
#include "libprof/measure/site.h"

#include "libprof/base/atomic.h"
#include "libprof/measure/signature.h"
#include "protocol/summary.h"

#define UNNAMED "(unnamed)"

/* What "\/" in a name becomes: U+2215, which looks like a slash and parts no path. */
#define DIVISION_SLASH "\xe2\x88\x95"

const struct symbol overflow_site = {.text = "/" OVERFLOW_NAME, .index = MAX_SITES};
const struct symbol overflow_path = {.text = OVERFLOW_NAME, .index = MAX_PATHS, .depth = 1};
const struct symbol unscoped_path = {.text = UNSCOPED_NAME, .index = MAX_PATHS + 1, .depth = 1};

/* Of a long name, the end says most. */
static const struct symbol *intern_file(const char *name)
{
    size_t length = strlen(name);
    name += length > SUMMARY_MAX_NAME ? length - SUMMARY_MAX_NAME : 0;
    while ((*name & 0xc0) == 0x80)
        name++;
    return symbol_intern(SYMBOL_FILE, NULL, 0, name);
}

static void escape_slashes(char escaped[MAX_SITE_NAME + 1], const char *name, size_t length)
{
    char *out = escaped;
    for (size_t i = 0; name && i < length && name[i] && out < escaped + MAX_SITE_NAME - 1; i++) {
        if (name[i] == '/')
            *out++ = '\\';
        *out++ = name[i];
    }
    *out = '\0';
}

static __attribute__((noinline)) const struct symbol *intern_site(const struct prof_site *site,
                                                                  bool is_signature, bool verbatim)
{
    char made[MAX_SITE_NAME + 1];
    if (is_signature)
        signature_name(made, sizeof made, site->name, site->line);
    else if (verbatim)
        escape_slashes(made, site->name, SIZE_MAX);
    const struct symbol *symbol = symbol_intern(SYMBOL_SITE, intern_file(site->file), site->line,
                                                is_signature || verbatim ? made : site->name);
    return symbol ? symbol : &overflow_site;
}

/* Threads may do this at once, and store the same. The symbol is released before the key loses
 * PROF_SIGNATURE_, so that whoever sees that key also sees the symbol. */
static const struct symbol *resolve(struct prof_site *site, bool verbatim)
{
    unsigned key = LOAD_ACQUIRE(site->key);
    const struct symbol *symbol = LOAD_ACQUIRE(site->symbol_);
    if (!symbol) {
        symbol = intern_site(site, key & PROF_SIGNATURE_, verbatim);
        STORE_RELEASE(site->symbol_, symbol);
        STORE_RELEASE(site->key, site_key(symbol, key & SITE_FLAGS));
    }
    return symbol;
}

const struct symbol *site_resolve(struct prof_site *site)
{
    return resolve(site, false);
}

void site_resolve_verbatim(struct prof_site *site)
{
    resolve(site, true);
}

const struct symbol *site_lookup_verbatim(const char *name, size_t length)
{
    char escaped[MAX_SITE_NAME + 1];
    escape_slashes(escaped, name, length);
    return site_lookup(escaped);
}

const struct symbol *site_lookup_later_name(const struct symbol *site, const char *name,
                                            size_t length)
{
    static uint8_t counts[MAX_SITES + 1]; /* threads that race may pass the limit by a few */
    char escaped[MAX_SITE_NAME + 1];
    escape_slashes(escaped, name, length);
    const struct symbol *known = symbol_find(SYMBOL_SITE, NULL, site->index + 1, escaped);
    uint8_t count = LOAD(counts[site->index]);
    if (known || count >= MAX_LATER_NAMES)
        return known;
    STORE(counts[site->index], (uint8_t)(count + 1));
    return symbol_intern(SYMBOL_SITE, NULL, site->index + 1, escaped);
}

const struct symbol *site_lookup(const char *name)
{
    const struct symbol *symbol = symbol_intern(SYMBOL_SITE, NULL, 0, name ? name : "");
    return symbol ? symbol : &overflow_site;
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

/* Copies up to the next slash that is not escaped, and returns where the part after that begins. */
static const char *copy_part(char *part, const char *name)
{
    for (; *name && *name != '/'; name++) {
        if (name[0] == '\\' && name[1] == '/') {
            part = stpcpy(part, DIVISION_SLASH);
            name++;
        } else {
            *part++ = *name;
        }
    }
    *part = '\0';
    return name + strspn(name, "/");
}

const struct symbol *site_path(const struct symbol *site, const struct symbol *caller)
{
    char part[MAX_SITE_NAME * 3 / 2 + 1];
    const struct symbol *path = *site->text == '/' ? NULL : caller;
    const char *rest = site->text + strspn(site->text, "/");
    do {
        rest = copy_part(part, rest);
        path = path_below(path, *part ? part : UNNAMED);
    } while (*rest);

    const struct symbol *none = NULL;
    if (site->parent && path->index < MAX_PATHS)
        COMPARE_SWAP(((struct symbol *)path)->related, &none, site);
    return path;
}
