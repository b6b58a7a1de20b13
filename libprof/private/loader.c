/* Loads a private copy of a shared library.
 *
 * dlopen has one copy for the whole process, and dlmopen would bring a second C library of 2 MB. So
 * dlopen only finds and checks the file. It is then mapped again, and relocated here. */
#include "libprof/private/loader.h"

#include "libprof/base/atomic.h"
#include "libprof/base/guard.h"
#include "libprof/base/memory.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#ifdef __aarch64__
enum {
    RELOCATE_RELATIVE = R_AARCH64_RELATIVE,
    RELOCATE_ABSOLUTE = R_AARCH64_ABS64,
    RELOCATE_DATA = R_AARCH64_GLOB_DAT,
    RELOCATE_CALL = R_AARCH64_JUMP_SLOT,
};
#else
enum {
    RELOCATE_RELATIVE = R_X86_64_RELATIVE,
    RELOCATE_ABSOLUTE = R_X86_64_64,
    RELOCATE_DATA = R_X86_64_GLOB_DAT,
    RELOCATE_CALL = R_X86_64_JUMP_SLOT,
};
#endif

/* Older headers lack these. */
enum {
    TAG_RELR_SIZE = 35,
    TAG_RELR = 36,
    TAG_COUNT,
};

struct image {
    struct private_library *library;
    void *handle;       /* of the dynamic linker's copy */
    const char *shared; /* where that is */
    char *base;         /* where ours is */
    const Elf64_Phdr *segments, *segments_end;
    Elf64_Xword dynamic[TAG_COUNT]; /* the values of its dynamic section, by tag */
};

static uintptr_t page_start(uintptr_t offset)
{
    return offset & -(uintptr_t)getpagesize();
}

static uintptr_t page_end(uintptr_t offset)
{
    return page_start(offset + (uintptr_t)getpagesize() - 1);
}

/* The zeros past its last page of the file are there already. */
static bool map_segment(const struct image *image, const Elf64_Phdr *segment, int file)
{
    uintptr_t start = page_start(segment->p_vaddr), end = segment->p_vaddr + segment->p_filesz;
    int access = PROT_READ | (segment->p_flags & PF_W ? PROT_WRITE : 0) |
                 (segment->p_flags & PF_X ? PROT_EXEC : 0);
    if (mmap(image->base + start, end - start, access, MAP_PRIVATE | MAP_FIXED, file,
             (off_t)page_start(segment->p_offset)) == MAP_FAILED)
        return false;
    if (segment->p_memsz > segment->p_filesz)
        memset(image->base + end, 0, page_end(end) - end);
    return true;
}

static bool map_segments(struct image *image, int file)
{
    /* The headers and the build id: an upgrade may have replaced the file since it was loaded. */
    char start[1024];
    if (read(file, start, sizeof start) != sizeof start ||
        memcmp(start, image->shared, sizeof start) != 0)
        return false;
    const Elf64_Ehdr *header = (const void *)image->shared;
    image->segments = (const void *)(image->shared + header->e_phoff);
    image->segments_end = image->segments + header->e_phnum;

    size_t size = 0;
    for (const Elf64_Phdr *segment = image->segments; segment < image->segments_end; segment++)
        if (segment->p_type == PT_LOAD)
            size = segment->p_vaddr + segment->p_memsz;
    image->base = memory_map(size);
    if (!image->base)
        return false;
    for (const Elf64_Phdr *segment = image->segments; segment < image->segments_end; segment++)
        if (segment->p_type == PT_LOAD && !map_segment(image, segment, file))
            return false;
    return true;
}

static const Elf64_Phdr *find_segment(const struct image *image, Elf64_Word type)
{
    const Elf64_Phdr *last = NULL;
    for (const Elf64_Phdr *segment = image->segments; segment < image->segments_end; segment++)
        last = segment->p_type == type ? segment : last;
    return last;
}

/* Through the handle, dlsym finds the C library's own functions, and not the program's wrappers. */
static void *find_symbol(const struct image *image, size_t index)
{
    const Elf64_Sym *symbol = (Elf64_Sym *)(image->base + image->dynamic[DT_SYMTAB]) + index;
    if (symbol->st_shndx != SHN_UNDEF)
        return image->base + symbol->st_value;
    const char *name = image->base + image->dynamic[DT_STRTAB] + symbol->st_name;
    for (const struct replacement *each = image->library->replacements; each->name; each++)
        if (strcmp(each->name, name) == 0)
            return each->function;
    return dlsym(image->handle, name);
}

static bool relocate(const struct image *image, int table_tag, int size_tag)
{
    const Elf64_Rela *table = (Elf64_Rela *)(image->base + image->dynamic[table_tag]);
    for (size_t i = 0; i < image->dynamic[size_tag] / sizeof *table; i++) {
        Elf64_Xword type = ELF64_R_TYPE(table[i].r_info);
        void *target = image->base;
        if (type == RELOCATE_ABSOLUTE || type == RELOCATE_DATA || type == RELOCATE_CALL)
            target = find_symbol(image, ELF64_R_SYM(table[i].r_info));
        else if (type != RELOCATE_RELATIVE)
            return false;
        *(uintptr_t *)(image->base + table[i].r_offset) = (uintptr_t)target + table[i].r_addend;
    }
    return true;
}

/* An even entry is a place to relocate. An odd one is a bitmap of the 63 places that follow. */
static void relocate_packed(const struct image *image)
{
    const Elf64_Xword *table = (Elf64_Xword *)(image->base + image->dynamic[TAG_RELR]);
    uintptr_t *next = (uintptr_t *)image->base;
    for (size_t i = 0; i < image->dynamic[TAG_RELR_SIZE] / sizeof *table; i++) {
        if (table[i] % 2 == 0) {
            next = (uintptr_t *)(image->base + table[i]);
            *next++ += (uintptr_t)image->base;
            continue;
        }
        for (int bit = 1; bit < 64; bit++, next++)
            if (table[i] >> bit & 1)
                *next += (uintptr_t)image->base;
    }
}

static bool link_image(struct image *image)
{
    const Elf64_Phdr *dynamic = find_segment(image, PT_DYNAMIC);
    if (!dynamic)
        return false;
    for (const Elf64_Dyn *each = (Elf64_Dyn *)(image->base + dynamic->p_vaddr); each->d_tag; each++)
        if (each->d_tag < TAG_COUNT)
            image->dynamic[each->d_tag] = each->d_un.d_val;
    if (image->dynamic[DT_FLAGS] & DF_TEXTREL || !relocate(image, DT_RELA, DT_RELASZ) ||
        !relocate(image, DT_JMPREL, DT_PLTRELSZ))
        return false;
    relocate_packed(image);

    for (const struct entry_point *each = image->library->entry_points; each->name; each++) {
        const char *shared = dlsym(image->handle, each->name);
        if (!shared)
            return false;
        void *function = image->base + (shared - image->shared);
        memcpy(each->pointer, &function, sizeof function);
    }
    return true;
}

/* What stays writable after relocation is the library's variables. */
static bool keep_first_values(const struct image *image)
{
    const Elf64_Phdr *data = find_segment(image, PT_LOAD);
    const Elf64_Phdr *constants = find_segment(image, PT_GNU_RELRO);
    if (!data || !(data->p_flags & PF_W))
        return false;
    uintptr_t start = constants ? constants->p_vaddr + constants->p_memsz : data->p_vaddr;
    if (constants)
        mprotect(image->base + page_start(constants->p_vaddr),
                 page_start(start) - page_start(constants->p_vaddr), PROT_READ);

    struct private_library *library = image->library;
    library->variables = image->base + start;
    library->variables_size = data->p_vaddr + data->p_memsz - start;
    char *copy = memory_map(library->variables_size);
    if (copy)
        library->first_values = memcpy(copy, library->variables, library->variables_size);
    return copy != NULL;
}

static bool load(struct image *image)
{
    struct link_map *object;
    if (dlinfo(image->handle, RTLD_DI_LINKMAP, &object) != 0)
        return false;
    image->shared = (const char *)object->l_addr;
    int file = open(object->l_name, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    bool mapped = map_segments(image, file);
    close(file);
    return mapped && link_image(image) && keep_first_values(image);
}

void private_library_load(struct private_library *library)
{
    GUARDED;
    struct image image = {.library = library};
    /* In a static program, dlopen would bring a second C library, with an errno of its own. */
    if (dlsym(RTLD_DEFAULT, "dlopen"))
        image.handle = dlopen(library->soname, RTLD_LAZY);
    if (image.handle) {
        STORE_RELEASE(library->loaded, load(&image));
        dlclose(image.handle);
    }
    dlerror(); /* so that the program does not get ours */
}

void private_library_reset(const struct private_library *library)
{
    memcpy(library->variables, library->first_values, library->variables_size);
}
