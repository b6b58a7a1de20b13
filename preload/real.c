/* Finds the next definition of each function: another preloaded library's, or the C library's. */
#include "preload/real.h"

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
    void *found = __atomic_load_n(&next_dlsym, __ATOMIC_RELAXED);
    if (!found) {
        found = dlvsym(RTLD_NEXT, "dlsym", FIRST_GLIBC);
        __atomic_store_n(&next_dlsym, found, __ATOMIC_RELAXED);
    }
    return (__typeof__(&dlsym))found;
}

void *real_function(enum real_index index)
{
    void *found = __atomic_load_n(&functions[index], __ATOMIC_RELAXED);
    if (!found) {
        int error = errno;
        found = real_dlsym()(RTLD_NEXT, names[index]);
        __atomic_store_n(&functions[index], found, __ATOMIC_RELAXED);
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
