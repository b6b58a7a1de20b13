/* Asks the dynamic linker about the program and its libraries. */
#include "preload/modules.h"

#include "preload/real.h"

#include <limits.h>
#include <link.h>
#include <prof.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

static bool has_note(const char *next, const ElfW(Phdr) * segment)
{
    size_t step = MAX(segment->p_align, 4);
    for (const char *end = next + segment->p_memsz; next + sizeof(ElfW(Nhdr)) < end;) {
        const ElfW(Nhdr) *note = (const void *)next;
        if (note->n_namesz == sizeof PROF_NOTE_OWNER_ &&
            strcmp(next + sizeof *note, PROF_NOTE_OWNER_) == 0)
            return true;
        next += roundup(sizeof *note + note->n_namesz, step) + roundup(note->n_descsz, step);
    }
    return false;
}

/* The program comes first. */
static int look_at_program(struct dl_phdr_info *module, size_t size, void *found)
{
    (void)size;
    for (size_t i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        if (segment->p_type == PT_NOTE)
            *(bool *)found |= has_note((char *)(module->dlpi_addr + segment->p_vaddr), segment);
    }
    return true;
}

bool modules_have_static_library(void)
{
    bool found = false;
    dl_iterate_phdr(look_at_program, &found);
    return found;
}

static int is_graphics(struct dl_phdr_info *module, size_t size, void *unused)
{
    (void)size;
    (void)unused;
    const char *path = module->dlpi_name;
    return strstr(path, "/libSDL") || strstr(path, "/libGL") || strstr(path, "/libEGL");
}

bool modules_have_graphics(void)
{
    return dl_iterate_phdr(is_graphics, NULL);
}

bool modules_is_ours(const void *function)
{
    extern const char __ehdr_start[] __attribute__((visibility("hidden")));
    static char variable; /* the code lies between the header and the variables */
    return (uintptr_t)function >= (uintptr_t)__ehdr_start &&
           (uintptr_t)function < (uintptr_t)&variable;
}

void modules_keep_loaded(const void *function)
{
    Dl_info owner;
    if (dladdr(function, &owner))
        dlopen(owner.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
}

/* Through its handle, dlsym searches a library and those that it needs. */
static void *find_through(const char *path, const char *name)
{
    void *handle = *path ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (!handle)
        return NULL;
    void *function = real_dlsym()(handle, name);
    dlclose(handle);
    return modules_is_ours(function) ? NULL : function;
}

struct nth_module {
    size_t skip;
    char path[PATH_MAX];
};

static int copy_nth_path(struct dl_phdr_info *module, size_t size, void *wanted)
{
    (void)size;
    struct nth_module *nth = wanted;
    if (nth->skip--)
        return false;
    snprintf(nth->path, sizeof nth->path, "%s", module->dlpi_name);
    return true;
}

void *modules_find_for_caller(const char *name, const void *from)
{
    Dl_info caller;
    return dladdr(from, &caller) ? find_through(caller.dli_fname, name) : NULL;
}

void *modules_find_local(const char *name, const void *from)
{
    void *function = modules_find_for_caller(name, from);
    /* After a tail call, `from` is in some other module. dlopen may not be called from inside
     * dl_iterate_phdr, since it takes the linker's two locks in the other order. */
    for (size_t i = 0; !function; i++) {
        struct nth_module nth = {.skip = i};
        if (!dl_iterate_phdr(copy_nth_path, &nth))
            break;
        function = find_through(nth.path, name);
    }
    dlerror(); /* so that the program does not get ours */
    return function;
}
