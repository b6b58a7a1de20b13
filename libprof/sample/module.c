/* The modules that samples have fallen in, kept up to date as they are loaded and replaced. */
#include "libprof/sample/module.h"

#include "libprof/base/clock.h"
#include "libprof/base/syscalls.h"
#include "libprof/sample/debug_file.h"
#include "libprof/sample/linker.h"
#include "libprof/sample/snapshot.h"

#include <sys/param.h>

enum {
    FINGERPRINT_BYTES = 1024, /* its headers and its build id */
    MOST_BACKOFF_MS = 1000,
};

struct module {
    struct function_table table;
    uint64_t start, end, fingerprint;
    uint64_t checked_in; /* a round */
    bool is_linkers;     /* the dynamic linker has loaded it */
    bool gone;
};

static struct code {
    Dwfl *dwfl;
    ARRAY(struct module) modules;
    uint64_t round;
    bool stale;                        /* a module is not what it was */
    uint64_t next_scan_ns, backoff_ms; /* for new modules */
} code;

/* To libdw any mapped file is a module, also one of data, which changes all the time. */
static uint64_t fingerprint_of(const struct module *module)
{
    char start[FINGERPRINT_BYTES];
    size_t bytes = memory_read(start, module->start, sizeof start);
    return file_is_data(start, bytes) ? 0 : hash_bytes(0, start, bytes);
}

static struct module *add_module(Dwfl_Module *handle)
{
    struct module *module = array_push(&code.modules);
    if (!module)
        return NULL;
    elfutils.dwfl_module_info(handle, NULL, &module->start, &module->end, NULL, NULL, NULL, NULL);
    module->fingerprint = fingerprint_of(module);
    module->is_linkers = linker_has_loaded(module->start);
    module->checked_in = code.round;
    function_table_read(&module->table, handle);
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
        if (elfutils.dwfl_addrmodule(code.dwfl, module->start) != module->table.handle) {
            function_table_free(&module->table);
            *module = code.modules.items[--code.modules.count];
        }
    }
}

static void scan_modules(void)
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
        const char *path = elfutils.dwfl_module_info(module->table.handle, NULL, NULL, NULL, NULL,
                                                     NULL, NULL, NULL);
        if (module == own || (!module->gone && linker_count_unchanged(&module->start, 1)))
            elfutils.dwfl_report_module(code.dwfl, path, module->start, module->end);
    }
    end_report();
    scan_modules();
    code.stale = false;
}

void modules_close(void)
{
    ARRAY_FOR_EACH (module, &code.modules)
        function_table_free(&module->table);
    array_free(&code.modules);
    if (code.dwfl)
        elfutils.dwfl_end(code.dwfl);
    modules_after_fork();
}

void modules_after_fork(void)
{
    memset(&code, 0, sizeof code);
    function_tables_after_fork();
}

Dwfl *modules_begin_round(const Dwfl_Thread_Callbacks *callbacks)
{
    if (code.dwfl && (code.stale || linker_has_changed()))
        read_changed_modules_anew();
    if (!code.dwfl && (code.dwfl = elfutils.dwfl_begin(debug_file_callbacks()))) {
        scan_modules();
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

bool modules_rescan(uint64_t address)
{
    uint64_t now_ns = clock_monotonic_ns();
    if (code.stale || now_ns < code.next_scan_ns)
        return false;
    scan_modules();
    bool found = module_at(address);
    code.backoff_ms = found ? 0 : MIN(2 * code.backoff_ms + 10, MOST_BACKOFF_MS);
    code.next_scan_ns = now_ns + code.backoff_ms * NS_PER_MS;
    return found;
}

struct function *modules_find(uint64_t address)
{
    struct module *module = module_at(address);
    return module ? function_table_find(&module->table, address) : NULL;
}

bool modules_is_outermost(struct function *function, uint64_t address)
{
    if (function->outermost)
        return function->outermost == OUTERMOST_YES;
    Dwarf_Addr bias;
    Dwarf_CFI *table = elfutils.dwfl_module_eh_cfi(module_at(address)->table.handle, &bias);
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
