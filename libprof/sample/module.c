/* The program's code. libdw finds an address's symbol by a linear search, so each module that is
 * met gets a sorted table of its functions. */
#include "libprof/sample/module.h"

#include "libprof/base/clock.h"
#include "libprof/base/syscalls.h"
#include "libprof/measure/signature.h"
#include "libprof/sample/debug_file.h"
#include "libprof/sample/linker.h"
#include "libprof/sample/snapshot.h"
#include "protocol/containers/text.h"

#include <dwarf.h>
#include <stdio.h>
#include <sys/param.h>

enum {
    MOST_FUNCTIONS = 1 << 20, /* in all modules */
    FINGERPRINT_BYTES = 1024, /* its headers and its build id */
    MOST_PATIENCE_MS = 1000,
};

struct module {
    Dwfl_Module *handle;
    const char *name; /* libdw's, without the folder */
    uint64_t start, end, bias, fingerprint;
    uint64_t checked_in; /* a round */
    bool is_linkers, gone;
    enum origin origin;
    ARRAY(struct function) functions;
};

static struct code {
    Dwfl *dwfl;
    ARRAY(struct module) modules;
    size_t function_count;
    uint64_t round;
    bool stale;                         /* a module is not what it was */
    uint64_t next_look_ns, patience_ms; /* for new modules */
} code;

/* To libdw any mapped file is a module, also one of data, which changes all the time. */
static uint64_t fingerprint_of(const struct module *module)
{
    char start[FINGERPRINT_BYTES];
    size_t bytes = memory_read(start, module->start, sizeof start);
    return file_is_data(start, bytes) ? 0 : hash_bytes(0, start, bytes);
}

static void add_function(struct module *module, uint64_t start, uint64_t size, int number)
{
    struct function *added =
        code.function_count < MOST_FUNCTIONS ? array_push(&module->functions) : NULL;
    if (added)
        *added = (struct function){.start = start, .size = (uint32_t)size, .number = number};
    code.function_count += added != NULL;
}

static void add_symbols(struct module *module)
{
    for (int i = 1, count = elfutils.dwfl_module_getsymtab(module->handle); i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr start;
        const char *name =
            elfutils.dwfl_module_getsym_info(module->handle, i, &symbol, &start, NULL, NULL, NULL);
        if (name && *name && GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_size &&
            symbol.st_shndx != SHN_UNDEF)
            add_function(module, start, symbol.st_size, i);
        if (name && symbol.st_shndx == SHN_UNDEF && text_starts_with(name, "prof_frame_guessed"))
            module->origin = ORIGIN_PRELOAD;
    }
}

/* Stripped code still lists where its functions start, for exceptions: after a header of 12 bytes
 * come pairs of offsets, of which the first is a function's. */
static void add_unwind_entries(struct module *module, Elf *elf)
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
            add_function(module, module->bias + segment.p_vaddr + (uint64_t)offset, UINT32_MAX, 0);
        }
    }
}

static const char *symbol_name(const struct module *module, const struct function *function)
{
    GElf_Sym symbol;
    return elfutils.dwfl_module_getsym_info(module->handle, function->number, &symbol,
                                            &(GElf_Addr){0}, NULL, NULL, NULL);
}

/* Of several names for one function, the one that programs call is the shortest. */
static size_t obscurity(const struct module *module, const struct function *function)
{
    const char *name = function->number ? symbol_name(module, function) : NULL;
    return name ? 1000 * strspn(name, "_") + strcspn(name, "@") : SIZE_MAX;
}

static int compare_starts(const void *left, const void *right)
{
    const struct function *one = left, *other = right;
    return (one->start > other->start) - (one->start < other->start);
}

static void sort_functions(struct module *module)
{
    struct function *items = module->functions.items;
    size_t kept = 0;
    if (!items)
        return;
    elfutils.qsort(items, module->functions.count, sizeof *items, compare_starts);
    ARRAY_FOR_EACH (function, &module->functions) {
        if (!kept || items[kept - 1].start != function->start)
            items[kept++] = *function;
        else if (obscurity(module, function) < obscurity(module, &items[kept - 1]))
            items[kept - 1] = *function;
    }
    code.function_count -= module->functions.count - kept;
    module->functions.count = kept;
}

static enum origin origin_by_name(const char *name)
{
    if (text_starts_with(name, "libc.so") || *name == '[')
        return ORIGIN_SYSTEM;
    return text_starts_with(name, "libprof.so") ? ORIGIN_LIBRARY : ORIGIN_PROGRAM;
}

static struct module *add_module(Dwfl_Module *handle)
{
    struct module *module = array_push(&code.modules);
    if (!module)
        return NULL;
    const char *path = elfutils.dwfl_module_info(handle, NULL, &module->start, &module->end, NULL,
                                                 NULL, NULL, NULL);
    module->handle = handle;
    module->name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    module->origin = origin_by_name(module->name);
    module->fingerprint = fingerprint_of(module);
    module->is_linkers = linker_has_loaded(module->start);
    module->checked_in = code.round;
    Elf *elf = elfutils.dwfl_module_getelf(handle, &module->bias);
    add_function(module, module->start, 0, 0); /* the first stands for code that no table has */
    if (elf) {
        add_symbols(module);
        add_unwind_entries(module, elf);
        sort_functions(module);
    }
    return module;
}

/* One that the program has mapped itself may be replaced without the dynamic linker's knowledge. */
static struct module *module_at(uint64_t address)
{
    ARRAY_FOR_EACH (module, &code.modules) {
        if (address < module->start || address >= module->end)
            continue;
        if (!module->is_linkers && module->checked_in != code.round)
            module->gone = fingerprint_of(module) != module->fingerprint;
        module->checked_in = code.round;
        code.stale |= module->gone;
        return module->gone ? NULL : module;
    }
    Dwarf_Addr end = 0;
    Dwfl_Module *handle = elfutils.dwfl_addrmodule(code.dwfl, address);
    if (handle)
        elfutils.dwfl_module_info(handle, NULL, NULL, &end, NULL, NULL, NULL, NULL);
    return address < end ? add_module(handle) : NULL;
}

/* Those that were not reported are gone. */
static void end_report(void)
{
    elfutils.dwfl_report_end(code.dwfl, NULL, NULL);
    for (size_t i = code.modules.count; i--;) {
        struct module *module = &code.modules.items[i];
        if (elfutils.dwfl_addrmodule(code.dwfl, module->start) != module->handle) {
            code.function_count -= module->functions.count;
            array_free(&module->functions);
            *module = code.modules.items[--code.modules.count];
        }
    }
}

static void look_for_modules(void)
{
    elfutils.dwfl_report_begin(code.dwfl);
    elfutils.dwfl_linux_proc_report(code.dwfl, (pid_t)sys_gettid());
    end_report();
}

/* libdw would take one with the same path and address for the same. */
static void read_changed_modules_anew(void)
{
    const struct module *own = module_at((uintptr_t)modules_close);
    if (!own) {
        modules_close();
        return;
    }
    elfutils.dwfl_report_begin(code.dwfl);
    ARRAY_FOR_EACH (module, &code.modules) {
        const char *path =
            elfutils.dwfl_module_info(module->handle, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
        if (module == own || (!module->gone && linker_count_unchanged(&module->start, 1)))
            elfutils.dwfl_report_module(code.dwfl, path, module->start, module->end);
    }
    end_report();
    look_for_modules();
    code.stale = false;
}

void modules_close(void)
{
    ARRAY_FOR_EACH (module, &code.modules)
        array_free(&module->functions);
    array_free(&code.modules);
    if (code.dwfl)
        elfutils.dwfl_end(code.dwfl);
    modules_after_fork();
}

void modules_after_fork(void)
{
    memset(&code, 0, sizeof code);
}

Dwfl *modules_begin_round(const Dwfl_Thread_Callbacks *callbacks)
{
    if (code.dwfl && (code.stale || linker_has_changed()))
        read_changed_modules_anew();
    if (!code.dwfl && (code.dwfl = elfutils.dwfl_begin(debug_file_callbacks()))) {
        look_for_modules();
        /* It takes the architecture from a file that must stay, as its own does. */
        Dwfl_Module *own = elfutils.dwfl_addrmodule(code.dwfl, (uintptr_t)modules_close);
        Elf *elf = own ? elfutils.dwfl_module_getelf(own, &(GElf_Addr){0}) : NULL;
        elfutils.dwfl_attach_state(code.dwfl, elf, getpid(), callbacks, NULL);
    }
    code.round++;
    return code.dwfl;
}

bool modules_are_stale(void)
{
    return code.stale;
}

bool modules_look_anew(uint64_t address)
{
    uint64_t now_ns = clock_monotonic_ns();
    if (code.stale || now_ns < code.next_look_ns)
        return false;
    look_for_modules();
    bool found = module_at(address);
    code.patience_ms = found ? 0 : MIN(2 * code.patience_ms + 10, MOST_PATIENCE_MS);
    code.next_look_ns = now_ns + code.patience_ms * NS_PER_MS;
    return found;
}

static const struct symbol *name_of(const struct module *module, const struct function *function)
{
    char name[SUMMARY_MAX_NAME * 2];
    const char *symbol = function->number ? symbol_name(module, function) : NULL;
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
        const char *file = *module->name == '[' ? "[vdso]" : module->name;
        snprintf(name, sizeof name, function == module->functions.items ? "%.200s" : "%.200s+0x%lx",
                 file, (unsigned long)(function->start - module->bias));
    }
    return samples_name(name);
}

struct function *modules_find(uint64_t address)
{
    struct module *module = module_at(address);
    if (!module || !module->functions.count)
        return NULL;
    size_t low = 0, high = module->functions.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (module->functions.items[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    struct function *function = low ? &module->functions.items[low - 1] : NULL;
    if (!function || address - function->start >= function->size)
        function = module->functions.items;
    if (!function->name) {
        function->name = name_of(module, function);
        function->origin = module->origin;
    }
    return function;
}

bool modules_is_outermost(struct function *function, uint64_t address)
{
    if (function->outermost)
        return function->outermost == OUTERMOST_YES;
    Dwarf_Addr bias;
    Dwarf_CFI *table = elfutils.dwfl_module_eh_cfi(module_at(address)->handle, &bias);
    Dwarf_Frame *frame = NULL;
    Dwarf_Op room[3], *rule = NULL;
    size_t length = 1;
    if (table && elfutils.dwarf_cfi_addrframe(table, address - bias, &frame) == 0)
        elfutils.dwarf_frame_register(frame, elfutils.dwarf_frame_info(frame, NULL, NULL, NULL),
                                      room, &rule, &length);
    elfutils.free(frame);
    function->outermost = rule && !length ? OUTERMOST_YES : OUTERMOST_NO;
    return function->outermost == OUTERMOST_YES;
}
