/* Finds the next definition of each function: another preloaded library's, or the C library's. */
#include "preload/real.h"

#include "preload/base.h"

#include <errno.h>
#include <stddef.h>

#ifdef __aarch64__
#define FIRST_GLIBC "GLIBC_2.17"
#else
#define FIRST_GLIBC "GLIBC_2.2.5"
#endif

#define REAL_NAME(name) #name,
static const char *const names[] = {REAL_FUNCTIONS(REAL_NAME)};

/* Threads may fill these at once, and store the same. */
static void *functions[REAL_COUNT], *next_dlsym;

UNINSTRUMENTED __typeof__(&dlsym) real_dlsym(void)
{
    void *found = LOAD(next_dlsym);
    if (!found) {
        found = dlvsym(RTLD_NEXT, "dlsym", FIRST_GLIBC);
        STORE(next_dlsym, found);
    }
    return (__typeof__(&dlsym))found;
}

void *real_function(enum real_index index)
{
    void *found = LOAD(functions[index]);
    if (!found) {
        int error = errno;
        found = real_dlsym()(RTLD_NEXT, names[index]);
        STORE(functions[index], found);
        errno = error;
    }
    return found;
}

__attribute__((constructor)) static void find_all(void)
{
    for (enum real_index index = 0; index < REAL_COUNT; index++)
        real_function(index);
    dlerror(); /* an older C library lacks some */
}
