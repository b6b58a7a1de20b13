/* Tells from x86-64 code what the call before a return address leads to. */
#include "libprof/sample/call_site.h"

#include "libprof/sample/snapshot.h"

/* An operand of four bytes counts from its own end. */
static uint64_t relative(const uint8_t *operand, uint64_t end)
{
    int32_t distance;
    memcpy(&distance, operand, sizeof distance);
    return end + (uint64_t)distance;
}

static uint64_t pointer_at(uint64_t address)
{
    uint64_t pointer = 0;
    memory_read(&pointer, address, sizeof pointer);
    return pointer;
}

/* A stub of the linker's is a jump through a pointer, perhaps after endbr64 and a prefix. */
static uint64_t past_stub(uint64_t target)
{
    uint8_t code[11] = {0};
    memory_read(code, target, sizeof code);
    size_t at = memcmp(code, "\xf3\x0f\x1e\xfa", 4) == 0 ? 4 : 0;
    at += code[at] == 0xf2;
    return code[at] == 0xff && code[at + 1] == 0x25
               ? pointer_at(relative(code + at + 2, target + at + 6))
               : target;
}

enum callee call_site_leads_to(uint64_t return_address, const struct function *function)
{
    uint8_t code[7];
    if (!modules_find(return_address - 1) ||
        memory_read(code, return_address - sizeof code, sizeof code) < sizeof code)
        return CALLEE_OTHER;
    uint64_t operand = relative(code + 3, return_address);
    bool direct = code[2] == 0xe8 && modules_find(operand);
    if (direct || (code[1] == 0xff && code[2] == 0x15))
        return modules_find(direct ? past_stub(operand) : pointer_at(operand)) == function
                   ? CALLEE_THIS
                   : CALLEE_OTHER;
    for (size_t i = 0; i + 1 < sizeof code; i++)
        if (code[i] == 0xff && (code[i + 1] & 0x38) == 0x10) /* through a register */
            return CALLEE_UNKNOWN;
    return CALLEE_OTHER;
}
