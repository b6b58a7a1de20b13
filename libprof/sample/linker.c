/* Memory cannot tell that a plugin has been swapped for another and back, or for one that differs
 * only in its names. The dynamic linker counts its loads, and adds each to the end of its list. */
#include "libprof/sample/linker.h"

#include "libprof/base/fork_lock.h"
#include "libprof/collect/samples.h"

#include <link.h>
#include <sys/auxv.h>
#include <sys/param.h>

struct counts_of_loads {
    uint64_t loads, unloads;
};

static struct linker {
    struct counts_of_loads before, latest; /* at the starts of the last two rounds */
} linker;

struct search {
    const uint64_t *addresses;
    size_t count;
    bool always;                          /* or owners are sought only after a change */
    size_t owners[SAMPLE_MOST_FUNCTIONS]; /* places in the list, from 1; or 0 */
    size_t objects, permanent;            /* the second came with the program */
    struct counts_of_loads now;
};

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

/* A fork's child must not inherit the linker's lock from the sampler. */
static void search_objects(struct search *search)
{
    fork_lock();
    dl_iterate_phdr(visit, search);
    fork_unlock();
}

void linker_begin_round(void)
{
    struct search search = {0};
    search_objects(&search);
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
    search_objects(&search);
    return search.owners[0];
}

size_t linker_count_unchanged(const uint64_t *addresses, size_t count)
{
    struct search search = {.addresses = addresses, .count = MIN(count, SAMPLE_MOST_FUNCTIONS)};
    search_objects(&search);
    if (!has_changed(&search.now))
        return count;
    uint64_t loads = MIN(search.now.loads - linker.before.loads, search.objects);
    size_t old = MAX(search.objects - loads, search.permanent), sure = 0;
    while (sure < search.count && search.owners[sure] && search.owners[sure] <= old)
        sure++;
    return sure;
}

void linker_after_fork(void)
{
    linker = (struct linker){0};
}
