/* The texts of prof_note. */
#include "libprof/measure/note.h"

#include "libprof/measure/fiber.h"
#include "libprof/measure/marking_fiber.h"
#include "libprof/measure/request.h"
#include "libprof/measure/resync.h"
#include "libprof/measure/scope.h"
#include "protocol/containers/utf8.h"

#include <errno.h>

/* A thread's go with its arena. The others may move, and are the pool's. */
static struct notes *notes_in(struct notes **notes, struct thread *thread)
{
    if (*notes)
        return *notes;
    struct notes *fresh = notes == &thread->run.notes
                              ? arena_take(&thread->tree.arena, BUDGET_COUNTERS, sizeof *fresh)
                              : pool_take(&thread->spares, sizeof *fresh);
    if (fresh)
        fresh->count = 0;
    STORE_RELEASE(*notes, fresh);
    return fresh;
}

/* The note to replace: one of an earlier frame, or else the one that was followed soonest by
 * another, for its age. So the note that came before the slow work outlasts those after it. */
static struct note *least_telling(struct notes *notes, uint64_t frame_start, uint64_t now)
{
    struct note *least = notes->items;
    for (struct note *note = least; note < notes->items + NOTES_KEPT; note++) {
        if (note->time < frame_start)
            return note;
        if ((unsigned __int128)note->lasted * (now - least->time) <
            (unsigned __int128)least->lasted * (now - note->time))
            least = note;
    }
    return least;
}

static void keep(struct notes *notes, const char *text, uint64_t frame_start, uint64_t now)
{
    if (!notes)
        return;
    for (struct note *note = notes->items; note < notes->items + notes->count; note++) {
        now = now > note->time ? now : note->time + 1; /* times tell the order */
        note->lasted = note->lasted ? note->lasted : now - note->time;
    }
    bool full = notes->count == NOTES_KEPT;
    struct note *note = full ? least_telling(notes, frame_start, now) : &notes->items[notes->count];
    STORE(note->time, 0);
    FENCE_STORES(); /* pairs with the fence in notes_read */
    words_store(note->text, text, strlen(text) / 8 * 8 + 8);
    note->lasted = 0;
    STORE_RELEASE(note->time, now);
    STORE_RELEASE(notes->count, notes->count + !full);
}

static void keep_for_unit(struct thread *thread, const char *text, uint64_t now)
{
    struct marking_fiber *fiber = thread->run.marking_fiber;
    const struct loop *loop = thread->run.loop;
    if (thread->run.request) {
        keep(notes_in(&thread->run.request->notes, thread), text, 0, now);
    } else if (marking_fiber_counts(fiber) && marking_fiber_lock(fiber, fiber_current())) {
        keep(notes_in(&fiber->notes, thread), text, fiber->marked_at + 1, now);
        STORE_RELEASE(fiber->marking, false);
    } else {
        keep(notes_in(&thread->run.notes, thread), text, loop ? loop->last_end + 1 : 0, now);
    }
}

void note_add(const char *format, va_list arguments)
{
    char text[NOTE_SIZE];
    int error = errno, length = vsnprintf(text, sizeof text, format, arguments);
    errno = error;
    note_add_text(text, length > 0 ? (size_t)length : 0);
}

void note_add_text(char text[NOTE_SIZE], size_t length)
{
    if (length >= NOTE_SIZE) {
        size_t cut = NOTE_SIZE - sizeof UTF8_ELLIPSIS;
        while (cut > NOTE_SIZE - 8 && (text[cut] & 0xc0) == 0x80)
            cut--;
        memcpy(text + cut, UTF8_ELLIPSIS, sizeof UTF8_ELLIPSIS);
    }
    unsigned depth;
    if (!length || !scope_hold(&depth))
        return;
    struct thread *thread = thread_self;
    uint64_t now = resync_if_stale(thread, &depth, clock_ticks()) - thread->run.offset;
    keep_for_unit(thread, text, now + 1);
    thread_release(thread, depth);
}

void notes_read(const struct notes *notes, uint64_t from, uint64_t to, struct note_texts *texts)
{
    size_t count = notes ? LOAD_ACQUIRE(notes->count) : 0;
    to += NOTES_KEPT; /* the most that keep has added to a time */
    while (texts->count < NOTES_KEPT) {
        const struct note *next = NULL;
        uint64_t next_time = to + 1;
        for (size_t i = 0; i < count; i++) {
            uint64_t time = LOAD_ACQUIRE(notes->items[i].time);
            if (time > from && time < next_time) {
                next = &notes->items[i];
                next_time = time;
            }
        }
        if (!next)
            return;
        words_load(texts->items[texts->count], next->text, NOTE_SIZE);
        FENCE_LOADS(); /* pairs with the fence in keep */
        texts->count += LOAD(next->time) == next_time;
        from = next_time;
    }
}
