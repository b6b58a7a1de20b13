/* Cuts the long names that are on the screen together. */
#include "viewer/tui/names.h"

#include "protocol/containers/utf8.h"
#include "viewer/base/or_die.h"

#include <stdlib.h>
#include <wchar.h>

enum {
    MOST_ANCHORS = 4,
    LEAST_FOR_BOTH_ENDS = 12, /* columns; with fewer, one piece reads better than several */
};

/* Byte offsets in a name, around which it is kept. */
struct anchors {
    long at[MOST_ANCHORS];
    size_t count;
};

void names_add(name_list *names, const char *name, int width, bool is_path)
{
    struct name *added = or_die(array_push(names));
    *added = (struct name){.width = width, .is_path = is_path};
    label_write(name, &added->whole);
}

/* The start counts for half, since namespaces are there and the function is at the end. */
static bool is_kept(long at, long length, const struct anchors *anchors, long reach)
{
    for (size_t i = 0; i < anchors->count; i++)
        if (at >= anchors->at[i] - reach / 2 && at <= anchors->at[i] + reach)
            return true;
    return anchors->count ? at < reach / 2 || at >= length - reach / 2
                          : at < reach / 2 || at >= length - reach;
}

/* Returns the width. */
static int write_kept(const char *whole, const struct anchors *anchors, long reach,
                      struct text *out)
{
    long length = (long)strlen(whole);
    int width = 0;
    bool skipping = false;
    text_truncate(out, 0);
    for (const char *next = whole; *next;) {
        const char *start = next;
        int taken = wcwidth((wchar_t)utf8_next(&next));
        bool kept = is_kept(start - whole, length, anchors, reach);
        if (kept)
            text_add_bytes(out, start, (size_t)(next - start));
        width += kept ? taken : skipping ? 0 : label_write(UTF8_ELLIPSIS, out);
        skipping = !kept;
    }
    return width;
}

static struct label cut_around(const struct name *name, const struct anchors *anchors)
{
    struct text cut = {0};
    const char *whole = text_string(&name->whole);
    long low = 0, high = (long)text_length(&name->whole);
    while (low < high) {
        long reach = (low + high + 1) / 2;
        if (write_kept(whole, anchors, reach, &cut) <= name->width)
            low = reach;
        else
            high = reach - 1;
    }
    write_kept(whole, anchors, low, &cut);
    return label_cut(label_from(&cut).text, name->width, ALIGN_LEFT);
}

/* Whether what is left of a name is also the start and the end of another. */
static bool could_be(const char *cut, const char *whole, const char *other)
{
    size_t head = 0, tail = 0, length = strlen(whole), cut_length = strlen(cut);
    while (cut[head] && cut[head] == whole[head])
        head++;
    while (head + tail < cut_length && tail < length &&
           cut[cut_length - 1 - tail] == whole[length - 1 - tail])
        tail++;
    size_t other_length = strlen(other);
    return other_length >= head + tail && memcmp(other, whole, head) == 0 &&
           memcmp(other + other_length - tail, whole + length - tail, tail) == 0;
}

static void add_difference(struct anchors *anchors, const char *whole, const char *other)
{
    long at = 0;
    while (whole[at] && whole[at] == other[at])
        at++;
    while (at && (whole[at] & 0xc0) == 0x80)
        at--;
    for (size_t i = 0; i < anchors->count; i++)
        if (anchors->at[i] == at)
            return;
    if (anchors->count < MOST_ANCHORS)
        anchors->at[anchors->count++] = at;
}

struct label names_cut(const name_list *names, size_t index)
{
    const struct name *name = &names->items[index];
    const char *whole = text_string(&name->whole);
    if (label_width(whole) <= name->width)
        return label_format("%s", whole);
    if (name->width < LEAST_FOR_BOTH_ENDS)
        return name->is_path ? label_cut_path(whole, name->width)
                             : label_cut(whole, name->width, ALIGN_LEFT);
    struct anchors anchors = {0};
    /* Of a path whose last name is too long by itself, more than the end must show. */
    const char *last = strrchr(whole, '/');
    bool keeps_end = name->is_path && last && label_width(last) < name->width;
    struct label cut = keeps_end ? label_cut_path(whole, name->width) : cut_around(name, &anchors);
    ARRAY_FOR_EACH (rival, names) {
        const char *other = text_string(&rival->whole);
        if (strcmp(other, whole) != 0 && could_be(cut.text, whole, other))
            add_difference(&anchors, whole, other);
    }
    return anchors.count ? cut_around(name, &anchors) : cut;
}

struct label name_cut(const char *name, int width)
{
    name_list names = {0};
    names_add(&names, name, width, false);
    struct label cut = names_cut(&names, 0);
    names_free(&names);
    return cut;
}

void names_free(name_list *names)
{
    ARRAY_FOR_EACH (name, names)
        text_free(&name->whole);
    array_free(names);
}
