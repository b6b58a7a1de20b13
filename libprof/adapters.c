/* The functions that Tracy's macros and `profview run` need beyond those of prof.h. */
#include "libprof/base/guard.h"
#include "libprof/base/veto.h"
#include "libprof/lifecycle.h"
#include "libprof/measure/frame.h"
#include "libprof/measure/note.h"
#include "libprof/measure/resync.h"
#include "libprof/measure/scope.h"

#include <elf.h>
#include <errno.h>
#include <sys/param.h>

/* By this, `profview run` knows a program that has the static library inside. */
__attribute__((used, section(".note.libprof"), aligned(4))) static const struct {
    Elf64_Nhdr header;
    char owner[sizeof PROF_NOTE_OWNER_];
} elf_note = {{.n_namesz = sizeof PROF_NOTE_OWNER_}, PROF_NOTE_OWNER_};

void prof_stop_sampling(const char *reason)
{
    int error = errno;
    veto_sampling(reason);
    errno = error;
}

void prof_start(void)
{
    lifecycle_start();
}

bool prof_frame_guessed(const void *place)
{
    if (guard_inside)
        return false;
    if (!place || frame_program_marks()) {
        frame_stop_guessing();
        return false;
    }
    lifecycle_join_to_mark();
    frame_mark_guessed(place);
    return true;
}

void prof_frame_named(prof_scope *name, unsigned edges)
{
    lifecycle_join_to_mark();
    frame_mark_named(name, edges);
}

uint64_t prof_zone_begin(void *site)
{
    if (RARELY(!LOAD(((struct prof_site *)site)->symbol_)))
        site_resolve_verbatim(site);
    return PASS_ON(prof_site_begin(site));
}

prof_scope *prof_zone_lookup(const char *name, size_t length)
{
    return (prof_scope *)site_lookup_verbatim(name, length);
}

static bool is_innermost(const struct thread *thread, uint64_t token)
{
    return thread && thread->top + thread->token_bias == token;
}

/* Ends the scope that prof_zone_name has begun right inside this one, if that is the innermost. */
static void end_name(uint64_t token)
{
    const struct thread *thread = thread_self;
    if (!RARELY(is_innermost(thread, token + TOKEN_STEP)))
        return;
    const struct open_scope *open = thread_open(thread, thread_depth(thread));
    const struct symbol *site = open_is_placeholder(open) ? NULL : open->context->site;
    /* Past the limit of paths, there is no telling. */
    if (site && (site_is_later_name(site) || site == &overflow_site))
        prof_block_end(token + TOKEN_STEP);
}

void prof_zone_name(uint64_t token, const char *name, size_t length)
{
    end_name(token);
    const struct thread *thread = thread_self;
    const struct symbol *later = NULL;
    if (is_innermost(thread, token))
        later = site_lookup_later_name(thread_context(thread, thread_depth(thread))->site, name,
                                       length);
    if (later)
        prof_block_begin((prof_scope *)later);
    else
        prof_zone_text(token, name, length);
}

void prof_zone_end(uint64_t token)
{
    end_name(token);
    prof_block_end(token);
}

void prof_zone_text(uint64_t token, const char *text, size_t length)
{
    const struct thread *thread = thread_self;
    unsigned depth = thread ? scope_depth_of_block(thread, token) : 0;
    if (!depth || !text)
        return;
    char note[NOTE_SIZE];
    const char *zone = thread_context(thread, depth)->path->text;
    size_t start = strnlen(zone, NOTE_SIZE / 2);
    while ((zone[start] & 0xc0) == 0x80)
        start--;
    char *rest = mempcpy(mempcpy(note, zone, start), ": ", 2);
    start += 2;
    length = strnlen(text, MIN(length, NOTE_SIZE));
    *(char *)mempcpy(rest, text, MIN(length, NOTE_SIZE - 1 - start)) = '\0';
    note_add_text(note, start + length);
}
