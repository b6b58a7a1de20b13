/* Wraps dlsym, through which many programs get their call that presents a frame.
 *
 * What dlsym finds depends on who calls it, which it knows by its return address. So every other
 * look-up must reach it by a jump, and only assembly can promise one. */
#include "preload/graphics.h"
#include "preload/modules.h"
#include "preload/real.h"

#include <stddef.h>

static void *look_up_graphics(void *handle, const char *name)
{
    void *found = real_dlsym()(handle, name);
    /* A program that asks whether it has SDL must not take our wrapper for it. The second look-up
     * also leaves the error for dlerror. */
    if (modules_is_ours(found))
        found = real_dlsym()(RTLD_NEXT, name);
    if (!found && handle == RTLD_DEFAULT) {
        found = modules_find_for_caller(name, __builtin_return_address(0));
        if (!found)
            real_dlsym()(RTLD_NEXT, name);
    }
    return graphics_wrap(name, found);
}

__typeof__(&dlsym) dlsym_choose(void *handle, const char *name);

UNINSTRUMENTED __attribute__((used)) __typeof__(&dlsym) dlsym_choose(void *handle, const char *name)
{
    bool may_be_graphics = handle != RTLD_NEXT && (*name == 'S' || *name == 'e' || *name == 'g');
    return may_be_graphics && graphics_has(name) ? look_up_graphics : real_dlsym();
}

#ifdef __aarch64__
#define CHOOSE_AND_JUMP            \
    "hint 34\n" /* bti c */        \
    "stp x29, x30, [sp, -32]!\n"   \
    ".cfi_adjust_cfa_offset 32\n"  \
    ".cfi_rel_offset x30, 8\n"     \
    "stp x0, x1, [sp, 16]\n"       \
    "bl dlsym_choose\n"            \
    "mov x16, x0\n"                \
    "ldp x0, x1, [sp, 16]\n"       \
    "ldp x29, x30, [sp], 32\n"     \
    ".cfi_adjust_cfa_offset -32\n" \
    ".cfi_restore x30\n"           \
    "br x16\n"
#else
#define CHOOSE_AND_JUMP            \
    "endbr64\n"                    \
    "sub $24, %rsp\n"              \
    ".cfi_adjust_cfa_offset 24\n"  \
    "mov %rdi, (%rsp)\n"           \
    "mov %rsi, 8(%rsp)\n"          \
    "call dlsym_choose\n"          \
    "mov (%rsp), %rdi\n"           \
    "mov 8(%rsp), %rsi\n"          \
    "add $24, %rsp\n"              \
    ".cfi_adjust_cfa_offset -24\n" \
    "jmp *%rax\n"
#endif

__asm__(".pushsection .text\n"
        ".balign 16\n"
        ".globl dlsym\n"
        ".type dlsym, %function\n"
        "dlsym:\n"
        ".cfi_startproc\n" CHOOSE_AND_JUMP ".cfi_endproc\n"
        ".size dlsym, . - dlsym\n"
        ".popsection\n");
