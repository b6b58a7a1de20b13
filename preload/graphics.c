/* Wraps the calls of SDL, GLX and EGL that present a frame, sleep, or look up a function.
 *
 * All of them take at most four integers or pointers, and return at most one, in registers. So one
 * type serves for all, whichever version of SDL it is, and this needs none of their headers. */
#include "preload/graphics.h"

#include "preload/call.h"
#include "preload/modules.h"
#include "preload/real.h"

#include <errno.h>
#include <string.h>

#define PARAMETERS uintptr_t first, uintptr_t second, uintptr_t third, uintptr_t fourth
#define ARGUMENTS first, second, third, fourth

typedef uintptr_t any_function(PARAMETERS);

enum job {
    PRESENTS_FIRST, /* its first argument is the window */
    PRESENTS_SECOND,
    SLEEPS_MS,
    SLEEPS_NS,
    LOOKS_UP,
};

#define LINKED_FUNCTIONS(X)                         \
    X(SDL_Delay, SLEEPS_MS)                         \
    X(SDL_DelayNS, SLEEPS_NS)                       \
    X(SDL_DelayPrecise, SLEEPS_NS)                  \
    X(SDL_GL_SwapWindow, PRESENTS_FIRST)            \
    X(SDL_RenderPresent, PRESENTS_FIRST)            \
    X(SDL_UpdateWindowSurface, PRESENTS_FIRST)      \
    X(SDL_UpdateWindowSurfaceRects, PRESENTS_FIRST) \
    X(eglGetProcAddress, LOOKS_UP)                  \
    X(eglSwapBuffers, PRESENTS_SECOND)              \
    X(glXGetProcAddress, LOOKS_UP)                  \
    X(glXGetProcAddressARB, LOOKS_UP)               \
    X(glXSwapBuffers, PRESENTS_SECOND)

/* Extensions can only be looked up. */
#define ALL_FUNCTIONS(X)                            \
    LINKED_FUNCTIONS(X)                             \
    X(eglSwapBuffersWithDamageEXT, PRESENTS_SECOND) \
    X(eglSwapBuffersWithDamageKHR, PRESENTS_SECOND)

#define INDEX(name, job) INDEX_##name,
enum index {
    ALL_FUNCTIONS(INDEX) FUNCTION_COUNT
};

#define ROW(name, job) {#name, job},
static const struct {
    const char *name;
    enum job job;
} functions[] = {ALL_FUNCTIONS(ROW)};

static uint64_t length_of_sleep(enum job job, uintptr_t first)
{
    return job == SLEEPS_MS ? (uint32_t)first * MS : first;
}

/* Inlined, so that CALL sees the program's call. */
static inline __attribute__((always_inline)) uintptr_t pass_on(enum index index, any_function *real,
                                                               PARAMETERS)
{
    enum job job = functions[index].job;
    if (!real)
        return 0;
    if (job == LOOKS_UP)
        return (uintptr_t)graphics_wrap((const char *)first, (void *)real(ARGUMENTS));
    bool presents = job == PRESENTS_FIRST || job == PRESENTS_SECOND;
    CALL(.kind = presents ? CALL_PRESENT : CALL_SLEEP, .name = functions[index].name,
         .may_call_others = true, .object = job == PRESENTS_SECOND ? second : first,
         .timeout_ns = presents ? 0 : length_of_sleep(job, first));
    return real(ARGUMENTS);
}

static void *find_next(const char *name, const void *from)
{
    int error = errno;
    void *real = real_dlsym()(RTLD_NEXT, name);
    real = real ? real : modules_find_local(name, from);
    if (real)
        modules_keep_loaded(real); /* since we remember the address */
    errno = error;
    return real;
}

/* Two plugins may each have a library of their own, so what is found holds only for one caller. */
static any_function *find_linked(enum index index, const void *from)
{
    static THREAD_LOCAL struct found {
        const void *from;
        void *real;
        enum index index;
    } latest[8];
    static THREAD_LOCAL unsigned count;

    for (size_t i = 0; i < COUNT_OF(latest); i++)
        if (latest[i].from == from && latest[i].index == index && latest[i].real)
            return (any_function *)latest[i].real;
    void *real = find_next(functions[index].name, from);
    latest[count++ % COUNT_OF(latest)] = (struct found){from, real, index};
    return (any_function *)real;
}

#define DEFINE_LINKED(name, job)                                                     \
    EXPORTED any_function name;                                                      \
    uintptr_t name(PARAMETERS)                                                       \
    {                                                                                \
        any_function *real = find_linked(INDEX_##name, __builtin_return_address(0)); \
        return pass_on(INDEX_##name, real, ARGUMENTS);                               \
    }
LINKED_FUNCTIONS(DEFINE_LINKED)

/* One name may be looked up in several libraries that call each other, so each result gets a
 * wrapper of its own. A slot holds the index above the address, and is set once, by a swap. */
enum {
    INDEX_SHIFT = 56
};

/* clang-format off */
#define SLOTS(X) \
    X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15) \
    X(16) X(17) X(18) X(19) X(20) X(21) X(22) X(23) X(24) X(25) X(26) X(27) X(28) X(29) X(30) X(31)
/* clang-format on */

static uint64_t slots[32];

#define DEFINE_WRAPPER(number)                                                     \
    static uintptr_t wrapper_##number(PARAMETERS)                                  \
    {                                                                              \
        uint64_t slot = LOAD(slots[number]);                                       \
        any_function *real = (any_function *)(slot & ((1ULL << INDEX_SHIFT) - 1)); \
        return pass_on((enum index)(slot >> INDEX_SHIFT), real, ARGUMENTS);        \
    }
SLOTS(DEFINE_WRAPPER)

#define WRAPPER(number) wrapper_##number,
static any_function *const wrappers[COUNT_OF(slots)] = {SLOTS(WRAPPER)};

static enum index index_of(const char *name)
{
    enum index index = 0;
    while (index < FUNCTION_COUNT && strcmp(functions[index].name, name) != 0)
        index++;
    return index;
}

bool graphics_has(const char *name)
{
    return index_of(name) < FUNCTION_COUNT;
}

void *graphics_wrap(const char *name, void *real)
{
    if (!real || modules_is_ours(real) || !graphics_has(name))
        return real;
    uint64_t wanted = (uint64_t)index_of(name) << INDEX_SHIFT | (uintptr_t)real;
    for (size_t i = 0; i < COUNT_OF(slots); i++) {
        uint64_t found = 0;
        if (COMPARE_SWAP(slots[i], &found, wanted) || found == wanted)
            return (void *)wrappers[i];
    }
    return real;
}
