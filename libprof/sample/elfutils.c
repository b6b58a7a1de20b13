/* Loads elfutils' libdw, and libstdc++'s demangler. */
#include "libprof/sample/elfutils.h"

#include "libprof/base/atomic.h"

#include <dlfcn.h>

struct elfutils elfutils;

static struct loaded {
    void *libdw;
    bool busy, sought_demangler;
    char *(*demangle)(const char *name, char *buffer, size_t *size, int *status);
} loaded;

const char *elfutils_load(void)
{
    void *libdw = loaded.libdw ? loaded.libdw : dlmopen(LM_ID_NEWLM, "libdw.so.1", RTLD_NOW);
    if (!libdw)
        return dlerror();
#define FIND(name)                                                  \
    if (!(elfutils.name = (__typeof__(name) *)dlsym(libdw, #name))) \
        return dlerror();
    ELFUTILS_FUNCTIONS(FIND)
#undef FIND
    loaded.libdw = libdw;
    elfutils.mallopt(M_ARENA_MAX, 1);     /* or each sampler's thread would leave it another */
    elfutils.uselocale(LC_GLOBAL_LOCALE); /* that C library has not set up this thread's tables */
    return NULL;
}

char *elfutils_demangle(const char *name)
{
    Lmid_t namespace;
    if (!loaded.sought_demangler && dlinfo(loaded.libdw, RTLD_DI_LMID, &namespace) == 0) {
        void *library = dlmopen(namespace, "libstdc++.so.6", RTLD_NOW);
        if (library)
            loaded.demangle = (__typeof__(loaded.demangle))dlsym(library, "__cxa_demangle");
        loaded.sought_demangler = true;
    }
    return loaded.demangle ? loaded.demangle(name, NULL, NULL, &(int){0}) : NULL;
}

void elfutils_set_busy(bool busy)
{
    (void)EXCHANGE(loaded.busy, busy);
}

void elfutils_after_fork(void)
{
    if (loaded.busy)
        loaded = (struct loaded){0};
}
