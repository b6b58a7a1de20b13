/* The one function of cJSON that the library calls, from a private copy. Linked as usual, cJSON
 * would take over the calls of a plugin that brings its own version, or the program's take ours. */
#include "libprof/base/atomic.h"
#include "libprof/base/warning.h"
#include "libprof/private/loader.h"

#include <cJSON.h>

static __typeof__(cJSON_PrintPreallocated) *print;

static struct private_library cjson = {
    .soname = CJSON_SONAME,
    .replacements = (const struct replacement[]){{0}},
    .entry_points = (const struct entry_point[]){{"cJSON_PrintPreallocated", &print}, {0}},
};

__attribute__((constructor(101))) static void load_cjson(void)
{
    private_library_load(&cjson);
    if (!cjson.loaded)
        warn_once(WARNING_LIBRARY,
                  "cannot load " CJSON_SONAME
                  " (it is missing, or the program is linked with -static); nothing is published");
}

cJSON_bool cJSON_PrintPreallocated(cJSON *item, char *buffer, const int length,
                                   const cJSON_bool format)
{
    return LOAD_ACQUIRE(cjson.loaded) && print(item, buffer, length, format);
}
