/* One module's functions. libdw would find an address's symbol by a linear search. */
#include "libprof/sample/function_table.h"

#include "libprof/collect/samples.h"
#include "libprof/measure/signature.h"
#include "protocol/containers/text.h"

#include <dwarf.h>
#include <stdio.h>

enum {
    MOST_FUNCTIONS = 1 << 20
};

static size_t function_count; /* in all tables */

static void add_function(struct function_table *table, uint64_t start, uint64_t size, int number)
{
    struct function *added = function_count < MOST_FUNCTIONS ? array_push(&table->functions) : NULL;
    if (added)
        *added = (struct function){.start = start, .size = (uint32_t)size, .number = number};
    function_count += added != NULL;
}

static void add_symbols(struct function_table *table)
{
    for (int i = 1, count = elfutils.dwfl_module_getsymtab(table->handle); i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr start;
        const char *name =
            elfutils.dwfl_module_getsym_info(table->handle, i, &symbol, &start, NULL, NULL, NULL);
        if (name && *name && GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_size &&
            symbol.st_shndx != SHN_UNDEF)
            add_function(table, start, symbol.st_size, i);
        if (name && symbol.st_shndx == SHN_UNDEF && text_starts_with(name, "prof_frame_guessed"))
            table->origin = ORIGIN_PRELOAD;
    }
}

/* Stripped code still lists where its functions start, for exceptions: after a header of 12 bytes
 * come pairs of offsets, of which the first is a function's. */
static void add_unwind_entries(struct function_table *table, Elf *elf)
{
    static const uint8_t usual[] = {1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
                                    DW_EH_PE_datarel | DW_EH_PE_sdata4};
    size_t count = 0;
    elfutils.elf_getphdrnum(elf, &count);
    for (int i = 0; i < (int)count; i++) {
        GElf_Phdr segment;
        if (!elfutils.gelf_getphdr(elf, i, &segment) || segment.p_type != PT_GNU_EH_FRAME)
            continue;
        const Elf_Data *data = elfutils.elf_getdata_rawchunk(elf, (int64_t)segment.p_offset,
                                                             segment.p_filesz, ELF_T_BYTE);
        if (!data || data->d_size < 12 || memcmp(data->d_buf, usual, sizeof usual) != 0)
            return;
        for (size_t at = 12; at + 8 <= data->d_size; at += 8) {
            int32_t offset;
            memcpy(&offset, (const char *)data->d_buf + at, sizeof offset);
            add_function(table, table->bias + segment.p_vaddr + (uint64_t)offset, UINT32_MAX, 0);
        }
    }
}

static const char *symbol_name(const struct function_table *table, const struct function *function)
{
    GElf_Sym symbol;
    return elfutils.dwfl_module_getsym_info(table->handle, function->number, &symbol,
                                            &(GElf_Addr){0}, NULL, NULL, NULL);
}

/* Of several names for one function, programs call the one with the fewest underscores in front,
 * and then the shortest. That one has the lowest rank. */
static size_t name_rank(const struct function_table *table, const struct function *function)
{
    const char *name = function->number ? symbol_name(table, function) : NULL;
    return name ? 1000 * strspn(name, "_") + strcspn(name, "@") : SIZE_MAX;
}

static int compare_starts(const void *left, const void *right)
{
    const struct function *one = left, *other = right;
    return (one->start > other->start) - (one->start < other->start);
}

static void sort_functions(struct function_table *table)
{
    struct function *items = table->functions.items;
    size_t kept = 0;
    if (!items)
        return;
    elfutils.qsort(items, table->functions.count, sizeof *items, compare_starts);
    ARRAY_FOR_EACH (function, &table->functions) {
        if (!kept || items[kept - 1].start != function->start)
            items[kept++] = *function;
        else if (name_rank(table, function) < name_rank(table, &items[kept - 1]))
            items[kept - 1] = *function;
    }
    function_count -= table->functions.count - kept;
    table->functions.count = kept;
}

static enum origin origin_by_name(const char *name)
{
    if (text_starts_with(name, "libc.so") || *name == '[')
        return ORIGIN_SYSTEM;
    return text_starts_with(name, "libprof.so") ? ORIGIN_LIBRARY : ORIGIN_PROGRAM;
}

void function_table_read(struct function_table *table, Dwfl_Module *handle)
{
    Dwarf_Addr start;
    const char *path =
        elfutils.dwfl_module_info(handle, NULL, &start, NULL, NULL, NULL, NULL, NULL);
    table->handle = handle;
    table->file = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    table->origin = origin_by_name(table->file);
    Elf *elf = elfutils.dwfl_module_getelf(handle, &table->bias);
    add_function(table, start, 0, 0);
    if (elf) {
        add_symbols(table);
        add_unwind_entries(table, elf);
        sort_functions(table);
    }
}

static const struct symbol *name_of(const struct function_table *table,
                                    const struct function *function)
{
    char name[SUMMARY_MAX_NAME * 2];
    const char *symbol = function->number ? symbol_name(table, function) : NULL;
    if (symbol) {
        /* Without its version, or the suffix of a part or a copy that the compiler has made. */
        char bare[MAX_SITE_NAME * 4];
        snprintf(bare, sizeof bare, "%.*s", (int)strcspn(symbol + 1, "@.") + 1, symbol);
        char *demangled = strncmp(bare, "_Z", 2) == 0 ? elfutils_demangle(bare) : NULL;
        if (demangled)
            signature_of_symbol(name, sizeof name, demangled);
        else
            snprintf(name, sizeof name, "%.*s", (int)sizeof name - 1, bare);
        elfutils.free(demangled);
    } else {
        const char *file = *table->file == '[' ? "[vdso]" : table->file;
        snprintf(name, sizeof name, function == table->functions.items ? "%.200s" : "%.200s+0x%lx",
                 file, (unsigned long)(function->start - table->bias));
    }
    return samples_name(name);
}

struct function *function_table_find(struct function_table *table, uint64_t address)
{
    if (!table->functions.count)
        return NULL;
    size_t low = 0, high = table->functions.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (table->functions.items[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    struct function *function = low ? &table->functions.items[low - 1] : NULL;
    if (!function || address - function->start >= function->size)
        function = table->functions.items;
    if (!function->name) {
        function->name = name_of(table, function);
        function->origin = table->origin;
    }
    return function;
}

void function_table_free(struct function_table *table)
{
    function_count -= table->functions.count;
    array_free(&table->functions);
}

void function_tables_after_fork(void)
{
    function_count = 0;
}
