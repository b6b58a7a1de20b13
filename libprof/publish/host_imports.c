/* Finds out whether the program calls nanomsg, from what its loaded objects import. */
#include "libprof/publish/host.h"

#include "protocol/containers/array.h"

#include <link.h>
#include <stdint.h>

struct imports {
    const ElfW(Sym) * symbols;
    const char *names;
    struct {
        const ElfW(Rela) * items;
        size_t bytes, skipped;
    } tables[2];
};

static const void *pointer_to(const struct dl_phdr_info *object, uintptr_t address)
{
    /* The loader has relocated these in most objects, and not in some. */
    address += address < object->dlpi_addr ? object->dlpi_addr : 0;
    return (const void *)address; // NOLINT(*-int-to-ptr)
}

static struct imports read_imports(const struct dl_phdr_info *object, const ElfW(Dyn) * entry)
{
    struct imports imports = {0};
    for (; entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == DT_SYMTAB)
            imports.symbols = pointer_to(object, entry->d_un.d_ptr);
        else if (entry->d_tag == DT_STRTAB)
            imports.names = pointer_to(object, entry->d_un.d_ptr);
        else if (entry->d_tag == DT_RELA || entry->d_tag == DT_JMPREL)
            imports.tables[entry->d_tag == DT_JMPREL].items = pointer_to(object, entry->d_un.d_ptr);
        else if (entry->d_tag == DT_RELASZ || entry->d_tag == DT_PLTRELSZ)
            imports.tables[entry->d_tag == DT_PLTRELSZ].bytes = entry->d_un.d_val;
        else if (entry->d_tag == DT_RELACOUNT) /* these come first, and name no symbol */
            imports.tables[0].skipped = entry->d_un.d_val;
    }
    return imports;
}

/* With the static library, our own calls are among the program's. Then the ones that we never make
 * give it away. */
static bool gives_away(const char *name, bool in_our_object)
{
    static const char *const never_ours[] = {"nn_bind",    "nn_send", "nn_recv",
                                             "nn_recvmsg", "nn_poll", "nn_device"};
    if (strncmp(name, "nn_", 3) != 0)
        return false;
    for (size_t i = 0; i < COUNT_OF(never_ours); i++)
        if (strcmp(name, never_ours[i]) == 0)
            return true;
    return !in_our_object && strcmp(name, "nn_socket") == 0;
}

static bool holds(const struct dl_phdr_info *object, uintptr_t address)
{
    for (const ElfW(Phdr) *part = object->dlpi_phdr; part < object->dlpi_phdr + object->dlpi_phnum;
         part++)
        if (part->p_type == PT_LOAD &&
            address - (object->dlpi_addr + part->p_vaddr) < part->p_memsz)
            return true;
    return false;
}

static int inspect(struct dl_phdr_info *object, size_t size, void *nanomsg_function)
{
    (void)size;
    if (strstr(object->dlpi_name, "libnanomsg"))
        return false;
    if (holds(object, (uintptr_t)nanomsg_function))
        return true; /* the program has its own copy, and our calls go there */

    struct imports imports = {0};
    for (const ElfW(Phdr) *part = object->dlpi_phdr; part < object->dlpi_phdr + object->dlpi_phnum;
         part++)
        if (part->p_type == PT_DYNAMIC)
            imports = read_imports(
                object, (const void *)(object->dlpi_addr + part->p_vaddr)); // NOLINT(*-int-to-ptr)
    bool ours = holds(object, (uintptr_t)inspect);
    for (size_t t = 0; t < COUNT_OF(imports.tables) && imports.symbols && imports.names; t++) {
        const ElfW(Rela) *items = imports.tables[t].items;
        for (size_t i = imports.tables[t].skipped;
             items && i < imports.tables[t].bytes / sizeof *items; i++)
            if (gives_away(imports.names + imports.symbols[ELF64_R_SYM(items[i].r_info)].st_name,
                           ours))
                return true;
    }
    return false;
}

bool host_uses_nanomsg(void *nanomsg_function)
{
    return dl_iterate_phdr(inspect, nanomsg_function);
}
