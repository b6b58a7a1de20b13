/* The address of a wait does not tell loops apart, since all those of libuv or GLib share one.
 * Their callers would, but unwinding can crash. So the depth of the stack stands in for the
 * callers. */
#include "preload/place.h"

#include "preload/base.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The stack of the main thread cannot be compared with that of another. So it is of one loop with
 * the first pool that waits at the same address, and has its name. */
enum {
    MAIN_THREAD = 1,
    DEPTH_TOLERANCE = 8, /* an array of descriptors on the stack is rounded up */
};

static struct place {
    uint64_t key;    /* the address; set first, by a swap */
    uintptr_t depth; /* MAIN_THREAD until another thread joins; released after the name */
    char name[16];
} places[256];

static bool is_same_loop(struct place *place, uintptr_t depth, const char *name)
{
    uintptr_t known = LOAD_ACQUIRE(place->depth);
    /* Its maker is about to write it. A fork may have come between, so do not wait for ever. */
    for (int tries = 0; !known && tries < 1000; tries++) {
        sched_yield();
        known = LOAD_ACQUIRE(place->depth);
    }
    if (known && (known == MAIN_THREAD || depth == MAIN_THREAD)) {
        if (strcmp(place->name, name) != 0)
            return false;
        if (depth == MAIN_THREAD || COMPARE_SWAP(place->depth, &known, depth))
            return true;
    }
    return labs((long)(known - depth)) <= DEPTH_TOLERANCE;
}

const void *place_of_loop(const void *from, uintptr_t stack)
{
    char name[sizeof places->name] = "";
    prctl(PR_GET_NAME, name);
    /* The C library keeps a thread's descriptor at the top of its stack. */
    uintptr_t depth =
        syscall(SYS_gettid) == getpid() ? MAIN_THREAD : (uintptr_t)pthread_self() - stack;

    for (struct place *place = places; place < places + COUNT_OF(places); place++) {
        uint64_t key = 0;
        if (COMPARE_SWAP(place->key, &key, (uintptr_t)from)) {
            memcpy(place->name, name, sizeof name);
            STORE_RELEASE(place->depth, depth);
            return place;
        }
        if (key == (uintptr_t)from && is_same_loop(place, depth, name))
            return place;
    }
    return from;
}
