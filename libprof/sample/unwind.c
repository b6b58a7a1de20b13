/* Turns a snapshot into the names of functions, with libdw. */
#include "libprof/sample/unwind.h"

#include "libprof/sample/call_site.h"
#include "libprof/sample/linker.h"

#include <sys/param.h>

#define GENERATED_NAME "(generated code)"
#define PROFILER_NAME "(profiler)"

enum {
    MOST_FRAMES = SAMPLE_MOST_FUNCTIONS - 1, /* one more says that callers are missing */
    MOST_GUESSES = 8,
    CHECKED_CALLS = 6,
    LARGEST_FRAME = 32 << 10,
};

/* One walk up a stack. */
static struct walk {
    Dwfl *dwfl;
    const struct snapshot *snapshot;
    uint64_t pc, sp, fp; /* to go on from, if `sp` is not 0 */
    uint64_t read_up_to;
    size_t count;
    uint64_t addresses[MOST_FRAMES]; /* each inside its function */
} walk;

/* libdw's word for "the next thread": there is only ever the one. */
static pid_t next_thread(Dwfl *dwfl, void *unused, void **thread)
{
    (void)dwfl;
    (void)unused;
    bool first = !*thread;
    *thread = &walk;
    return first;
}

static bool read_copy(uint64_t address, uint64_t *word)
{
    uint64_t offset = address - walk.snapshot->start;
    if (offset >= walk.snapshot->bytes || walk.snapshot->bytes - offset < sizeof *word)
        return false;
    memcpy(word, walk.snapshot->stack + offset, sizeof *word);
    return true;
}

static bool read_word(Dwfl *dwfl, Dwarf_Addr address, Dwarf_Word *word, void *unused)
{
    (void)dwfl;
    (void)unused;
    if (!read_copy(address, word))
        return false;
    walk.read_up_to = MAX(walk.read_up_to, address + sizeof *word);
    return true;
}

static bool set_registers(Dwfl_Thread *thread, void *unused)
{
    (void)unused;
    const struct snapshot *snapshot = walk.snapshot;
    elfutils.dwfl_thread_state_register_pc(thread, walk.sp ? walk.pc : snapshot->pc);
    if (walk.sp)
        return elfutils.dwfl_thread_state_registers(thread, REGISTER_SP, 1, &walk.sp) &&
               elfutils.dwfl_thread_state_registers(thread, REGISTER_FP, 1, &walk.fp);
    if (snapshot->has_all_registers)
        return elfutils.dwfl_thread_state_registers(thread, 0, REGISTERS, snapshot->registers);
    return elfutils.dwfl_thread_state_registers(thread, REGISTER_SP, 1,
                                                &snapshot->registers[REGISTER_SP]);
}

static int add_frame(Dwfl_Frame *frame, void *unused)
{
    (void)unused;
    Dwarf_Addr pc;
    bool exact; /* or it is a return address, which may lie just past its function */
    if (!elfutils.dwfl_frame_pc(frame, &pc, &exact))
        return DWARF_CB_ABORT;
    walk.addresses[walk.count++] = exact ? pc : pc - 1;
    return walk.count < MOST_FRAMES ? DWARF_CB_OK : DWARF_CB_ABORT;
}

bool unwind_begin_round(void)
{
    static const Dwfl_Thread_Callbacks callbacks = {.next_thread = next_thread,
                                                    .memory_read = read_word,
                                                    .set_initial_registers = set_registers};
    walk.dwfl = modules_begin_round(&callbacks);
    return walk.dwfl;
}

/* Adds frames, and returns whether the last is a thread's first. */
static bool walk_up(void)
{
    size_t before = walk.count;
    elfutils.dwfl_getthread_frames(walk.dwfl, 1, add_frame, NULL);
    if (walk.count == before)
        return false;
    uint64_t last = walk.addresses[walk.count - 1];
    struct function *function = modules_find(last);
    return function && modules_is_outermost(function, last);
}

/* Whether the frames from `first` on could be those of real calls, none of this function. */
static bool is_plausible(size_t first, const struct function *function)
{
    for (size_t i = first; i < walk.count; i++) {
        const struct function *own = modules_find(walk.addresses[i]);
        if (!own || own == function ||
            (i < first + CHECKED_CALLS && i + 1 < walk.count && own->origin != ORIGIN_SYSTEM &&
             call_site_leads_to(walk.addresses[i + 1] + 1, own) == CALLEE_OTHER))
            return false;
    }
    return true;
}

/* The kernel tells only a blocked thread's stack pointer, so a walk stops at the first function
 * that keeps a frame pointer. Its caller's lies on the stack, just below an address that a call of
 * it returns to. But earlier calls have left such pairs too: so if no call surely leads to it, the
 * walk from one that may must hold together. */
static bool walk_past_frame_pointer(uint64_t from, enum callee wanted)
{
    size_t known = walk.count;
    const struct function *stuck = modules_find(walk.addresses[known - 1]);
    uint64_t at = (from + 15) / 16 * 16, to;
    for (int guesses = 0; stuck && guesses < MOST_GUESSES && at - from < LARGEST_FRAME &&
                          read_copy(at, &walk.fp) && read_copy(at + 8, &to);
         at += 16) {
        if (call_site_leads_to(to, stuck) != wanted)
            continue;
        guesses++;
        walk.pc = to - 1;
        walk.sp = at + 16;
        bool whole = walk_up();
        if (wanted == CALLEE_THIS || (whole && is_plausible(known, stuck)))
            return whole;
        walk.count = known;
    }
    return wanted == CALLEE_THIS && walk_past_frame_pointer(from, CALLEE_UNKNOWN);
}

static bool walk_whole_stack(const struct snapshot *snapshot)
{
    walk.snapshot = snapshot;
    walk.sp = walk.read_up_to = walk.count = 0;
    bool whole = walk_up();
    if (!walk.count)
        walk.addresses[walk.count++] = snapshot->pc;
    if (HAS_X86_CODE && !whole && !snapshot->has_all_registers && walk.count < MOST_FRAMES)
        whole = walk_past_frame_pointer(MAX(walk.read_up_to, snapshot->registers[REGISTER_SP]),
                                        CALLEE_THIS);
    return whole;
}

static bool is_from(size_t frame, enum origin origin)
{
    const struct function *function =
        frame < walk.count ? modules_find(walk.addresses[frame]) : NULL;
    return function && function->origin == origin;
}

/* How many of the innermost frames are our own work, with what that calls. A wrapper of the
 * preload's is not at work while it passes the program's call on, which it does directly. */
static size_t count_own_frames(void)
{
    size_t count = 0;
    for (size_t i = 0; i < walk.count; i++) {
        bool in_preload = is_from(i, ORIGIN_PRELOAD);
        if (is_from(i, ORIGIN_LIBRARY) ||
            (in_preload && (count == i || is_from(i + 1, ORIGIN_PRELOAD))))
            count = i + 1;
        else if (!in_preload && !is_from(i, ORIGIN_SYSTEM))
            break;
    }
    return count;
}

/* The frames inside the scope: up to the function that holds it, or else all that are the
 * program's. In a recursion, the scope that is open is that of the innermost call. */
static void name_frames(struct sample *sample, bool whole, const char *missing)
{
    const void *code = sample->scope.site ? LOAD(sample->scope.site->code) : NULL;
    const struct function *holder = code ? modules_find((uintptr_t)code - 1) : NULL;
    const struct symbol *generated = samples_name(GENERATED_NAME);
    size_t first = count_own_frames(), last_of_program = 0;
    if (first)
        sample->functions[sample->count++] = samples_name(PROFILER_NAME);
    for (size_t i = first; i < walk.count; i++) {
        const struct function *function = modules_find(walk.addresses[i]);
        if (!function && sample->count && sample->functions[sample->count - 1] != generated) {
            whole = false; /* it may be junk */
            break;
        }
        if (function && function->origin == ORIGIN_PRELOAD)
            continue;
        sample->functions[sample->count++] = function ? function->name : generated;
        if (holder && function == holder && !sample->in_scope)
            sample->in_scope = sample->count;
        if (function && function->origin != ORIGIN_SYSTEM && !(whole && i == walk.count - 1))
            last_of_program = sample->count;
    }
    sample->count = last_of_program ? last_of_program : sample->count;
    if (!whole)
        sample->functions[sample->count++] = samples_name(missing);
    sample->in_scope = sample->in_scope ? MIN(sample->in_scope, sample->count) : sample->count;
}

bool unwind(const struct snapshot *snapshot, struct sample *sample)
{
    sample->count = sample->in_scope = 0;
    if (!walk.dwfl)
        return true;
    bool whole = walk_whole_stack(snapshot);
    uint64_t last = walk.addresses[walk.count - 1];
    uint64_t unknown = modules_find(snapshot->pc) ? last : snapshot->pc;
    bool again = !modules_find(unknown) && modules_rescan(unknown);
    for (size_t i = 0; i < walk.count; i++)
        modules_find(walk.addresses[i]);
    if (modules_are_stale() ? unwind_begin_round() : again)
        whole = walk_whole_stack(snapshot);
    size_t sure = linker_count_unchanged(walk.addresses, walk.count);
    bool all_sure = sure == walk.count;
    walk.count = sure;
    if (walk.dwfl)
        name_frames(sample, whole && all_sure, sure ? UNKNOWN_CALLERS_NAME : UNKNOWN_CODE_NAME);
    return all_sure;
}
