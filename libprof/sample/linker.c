/* Memory cannot tell that a plugin has been swapped for another and back, or for one that differs
 * only in its names. The dynamic linker counts its loads, and adds each to the end of its list. */
#include "libprof/sample/linker.h"

#include "libprof/base/atomic.h"
#include "libprof/base/clock_source.h"
#include "libprof/base/event.h"
#include "libprof/base/guard.h"
#include "libprof/collect/samples.h"

#include <errno.h>
#include <link.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <sys/param.h>

enum {
    NAP_NS = 100000,
    MOST_NAPS = 1000, /* the forking thread may itself hold the lock that is waited for */
};

struct counts_of_loads {
    uint64_t loads, unloads;
};

static struct linker {
    struct counts_of_loads before, latest; /* at the starts of the last two rounds */

    /* Each side adds to its own and then reads the other's, so at least one of them waits. */
    int forks, asking;
} linker;

struct search {
    const uint64_t *addresses;
    size_t count;
    bool always;                          /* or owners are sought only after a change */
    size_t owners[SAMPLE_MOST_FUNCTIONS]; /* places in the list, from 1; or 0 */
    size_t objects, permanent;            /* the second came with the program */
    struct counts_of_loads now;
};

static void nap(void)
{
    int error = errno;
    event_wait(&(struct event){0}, 0, clock_monotonic_ns() + NAP_NS);
    errno = error;
}

static bool has_changed(const struct counts_of_loads *now)
{
    return now->loads != linker.before.loads || now->unloads != linker.before.unloads;
}

static int visit(struct dl_phdr_info *object, size_t size, void *data)
{
    (void)size;
    struct search *search = data;
    search->now = (struct counts_of_loads){object->dlpi_adds, object->dlpi_subs};
    if (!search->always && (!search->count || !has_changed(&search->now)))
        return 1;
    if (++search->objects == 1 || object->dlpi_addr == getauxval(AT_BASE))
        search->permanent = search->objects;
    for (const Elf64_Phdr *part = object->dlpi_phdr; part < object->dlpi_phdr + object->dlpi_phnum;
         part++)
        for (size_t i = 0; part->p_type == PT_LOAD && i < search->count; i++)
            if (search->addresses[i] - object->dlpi_addr - part->p_vaddr < part->p_memsz)
                search->owners[i] = search->objects;
    return 0;
}

static void ask(struct search *search)
{
    ATOMIC_ADD(linker.asking, 1);
    while (ATOMIC_ADD(linker.forks, 0) > 0) {
        ATOMIC_ADD(linker.asking, -1);
        nap();
        ATOMIC_ADD(linker.asking, 1);
    }
    dl_iterate_phdr(visit, search);
    ATOMIC_ADD(linker.asking, -1);
}

void linker_begin_round(void)
{
    struct search search = {0};
    ask(&search);
    linker.before = linker.latest.loads ? linker.latest : search.now;
    linker.latest = search.now;
}

bool linker_has_changed(void)
{
    return has_changed(&linker.latest);
}

bool linker_has_loaded(uint64_t address)
{
    struct search search = {.addresses = &address, .count = 1, .always = true};
    ask(&search);
    return search.owners[0];
}

size_t linker_count_unchanged(const uint64_t *addresses, size_t count)
{
    struct search search = {.addresses = addresses, .count = MIN(count, SAMPLE_MOST_FUNCTIONS)};
    ask(&search);
    if (!has_changed(&search.now))
        return count;
    uint64_t loads = MIN(search.now.loads - linker.before.loads, search.objects);
    size_t old = MAX(search.objects - loads, search.permanent), sure = 0;
    while (sure < search.count && search.owners[sure] && search.owners[sure] <= old)
        sure++;
    return sure;
}

/* A child must not inherit the linker's lock from the sampler. */
static void before_fork(void)
{
    ATOMIC_ADD(linker.forks, 1);
    for (int naps = 0; ATOMIC_ADD(linker.asking, 0) && naps < MOST_NAPS; naps++)
        nap();
}

static void in_parent(void)
{
    ATOMIC_ADD(linker.forks, -1);
}

static void in_child(void)
{
    linker = (struct linker){0};
}

/* So early that the program's handlers lie outside these. */
__attribute__((constructor(101))) static void watch_forks(void)
{
    GUARDED;
    pthread_atfork(before_fork, in_parent, in_child);
}
