/* elfutils' libdw, and libstdc++'s demangler, loaded when sampling first starts.
 *
 * They are loaded in a namespace of their own, with a C library of their own. So they use neither
 * the program's malloc, which may be locked or not meant for threads, nor its versions of zlib and
 * the like. All of this is for the sampler's thread. */
#pragma once

#include <elfutils/libdwelf.h>
#include <elfutils/libdwfl.h>
#include <locale.h>
#include <malloc.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* zlib's, which libdw always brings along. */
unsigned long crc32(unsigned long sum, const unsigned char *bytes, unsigned length);

/* clang-format off */
#define ELFUTILS_FUNCTIONS(each)                                                                   \
    each(dwarf_cfi_addrframe) each(dwarf_frame_info) each(dwarf_frame_register)                     \
    each(dwelf_elf_gnu_build_id) each(dwfl_addrmodule) each(dwfl_attach_state) each(dwfl_begin)     \
    each(dwfl_build_id_find_debuginfo) each(dwfl_end) each(dwfl_frame_pc)                           \
    each(dwfl_getthread_frames) each(dwfl_linux_proc_find_elf) each(dwfl_linux_proc_report)         \
    each(dwfl_module_build_id) each(dwfl_module_eh_cfi) each(dwfl_module_getelf)                    \
    each(dwfl_module_getsym_info) each(dwfl_module_getsymtab) each(dwfl_module_info)                \
    each(dwfl_report_begin) each(dwfl_report_end) each(dwfl_report_module)                          \
    each(dwfl_thread_state_register_pc) each(dwfl_thread_state_registers) each(elf_begin)           \
    each(elf_end) each(elf_getdata_rawchunk) each(elf_getphdrnum) each(gelf_getphdr) each(free)     \
    each(qsort) each(strdup) each(uselocale) each(mallopt) each(crc32)
/* clang-format on */

extern struct elfutils {
#define POINTER_TO(name) __typeof__(name) *name; /* NOLINT(bugprone-macro-parentheses) */
    ELFUTILS_FUNCTIONS(POINTER_TO)
#undef POINTER_TO
} elfutils;

/* NULL, or what went wrong. */
const char *elfutils_load(void);

/* NULL if it cannot be. Free the result with elfutils.free. */
char *elfutils_demangle(const char *name);

/* Brackets their use, so that a fork child can tell whether their state is sound. */
void elfutils_set_busy(bool busy);
void elfutils_after_fork(void);
