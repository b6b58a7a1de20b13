/* The help screen: the list of actions, and what the figures mean. */
#include "viewer/tui/action.h"
#include "viewer/tui/page.h"

#include <curses.h>
#include <sys/param.h>

enum {
    TERM_WIDTH = 15,
    TWO_COLUMNS_WIDTH = 120,
};

static const struct {
    const char *term, *meaning;
} glossary[] = {
    {"per frame", "Time at or under this path, in each frame"},
    {"per req", "The same for each request. In a server, read request for frame below"},
    {"self", "The part of it spent in no scope further in; self sum is over all frames"},
    {"share", "Its part of a frame's work. Idle rows have none"},
    {"~", "An estimate: a sampled function, or a share that other threads go into"},
    {"calls", "Calls in each frame"},
    {"calls/s", "Calls a second; c shows it"},
    {"count, total", "All its calls, and all its time, in the last 0.5 s or the whole run"},
    {"avg, max, p99", "Of one call"},
    {"suspended", "How long a mean call's fiber is switched out. That is in no other time"},
    {"half-cut", "The uncapped frame rate if this row were twice as fast. It is a range where "
                 "other threads do some of the work, and sorts by the likely value"},
    {"*/Job", "In the flat list, one scope that runs under several parents"},
    {"work", "A frame's length, less its idle scopes"},
    {"waits", "A scope or function that is named as a wait, where it has the most self time"},
    {"longest", "The worst length of a frame, idle scopes included"},
    {"slowest", "The thread of a pool with the most work in its mean frame"},
    {"(unscoped)", "Time that a frame's thread spends in no scope"},
    {"change", "In time per frame since the baseline; ~ marks what may be noise"},
    {"incident",
     "A process's worst slow frame of the last ten minutes, until you have looked at it"},
    {"profiler", "An estimate of what measuring costs, as a share of one core"},
    {"sparklines", "Half a second to a column, from zero up; a blank is a gap. The header's shows "
                   "the worst frame"},
};

static void write_key(int key, struct text *out)
{
    static const struct {
        int key;
        const char *name;
    } names[] = {
        {-KEY_UP, "Up"},          {-KEY_DOWN, "Down"},  {-KEY_LEFT, "Left"}, {-KEY_RIGHT, "Right"},
        {-KEY_PPAGE, "PgUp"},     {-KEY_NPAGE, "PgDn"}, {-KEY_HOME, "Home"}, {-KEY_END, "End"},
        {-KEY_BTAB, "Shift-Tab"}, {'\t', "Tab"},        {'\n', "Enter"},     {ESCAPE, "Esc"},
        {' ', "Space"},
    };
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (names[i].key == key) {
            text_add(out, names[i].name);
            return;
        }
    }
    if (key < 0)
        text_addf(out, "F%d", -key - KEY_F0);
    else
        text_addf(out, "%c", key);
}

void action_keys_write(const struct action *action, struct text *out)
{
    for (const struct binding *binding = action->bindings; binding->key; binding++) {
        text_add(out, binding == action->bindings ? "" : " ");
        write_key(binding->key, out);
    }
}

static void paint_entry(const char *term, const char *meaning, int left, struct canvas *canvas)
{
    canvas->x = left + INDENT;
    canvas_cell(canvas, STYLE_KEY, TERM_WIDTH, ALIGN_LEFT, term);
    canvas_wrap(canvas, STYLE_PLAIN, meaning);
}

static void paint_keys(struct canvas *canvas)
{
    canvas_title(canvas, "Keys");
    for (size_t i = 0; i < action_count; i++)
        paint_entry(LABEL_OF(action_keys_write, &actions[i]).text, actions[i].help, 0, canvas);
}

static void paint(UNUSED struct ui *ui, struct canvas *canvas)
{
    struct canvas keys = *canvas;
    paint_keys(&keys);
    int left = canvas->width >= TWO_COLUMNS_WIDTH ? TWO_COLUMNS_WIDTH / 2 : 0;
    canvas->line = left ? 0 : keys.line + 1;
    canvas->x = left + 1;
    canvas_wrap(canvas, STYLE_STRONG, "Figures");
    for (size_t i = 0; i < COUNT_OF(glossary); i++)
        paint_entry(glossary[i].term, glossary[i].meaning, left, canvas);
    canvas->line = MAX(canvas->line, keys.line);
}

const struct page help_page = {
    .title = "help",
    .hints = "Esc back  ↑↓ scroll",
    .is_global = true,
    .paint = paint,
};
