/* The one list of what keys do. The handlers are in handlers.c. */
#include "viewer/tui/action.h"

#include "viewer/tui/handlers.h"
#include "viewer/tui/scope_columns.h"

#include <curses.h>

/* clang-format off */
const struct action actions[] = {
    {{{-KEY_UP, -1}, {-KEY_DOWN, 1}, {'k', -1}, {'j', 1}},
     "Move up or down", handle_move, false},
    {{{-KEY_PPAGE, -1}, {-KEY_NPAGE, 1}},
     "Move by a screen", handle_move_by_screen, false},
    {{{'g', -FAR}, {'G', FAR}, {-KEY_HOME, -FAR}, {-KEY_END, FAR}},
     "Go to the top or the bottom", handle_move, false},
    {{{-KEY_LEFT, true}, {-KEY_RIGHT, false}, {'-', true}, {'+', false}},
     "Fold or unfold a row", handle_fold, true},
    {{{'C', true}, {'E', false}},
     "Collapse or expand all rows", handle_fold_all, true},
    {{{'s', COLUMN_SHARE}, {'f', COLUMN_HALF_CUT}, {'n', COLUMN_NAME}},
     "Sort by share, half-cut FPS or name", handle_sort, true},
    {{{'<', -1}, {'>', 1}, {-KEY_F(6), 1}},
     "Sort by the previous or next column", handle_sort_by_next, true},
    {{{'I', 0}},
     "Invert the order", handle_invert, true},
    {{{'/', PROMPT_FILTER}},
     "Find and filter as you type", handle_prompt, true},
    {{{'1', SHAPE_PATHS}, {'2', SHAPE_CALLS}, {'3', SHAPE_FLAT}},
     "Path tree, call tree or flat list", handle_shape, true},
    {{{'4', PAGE_SLOW_FRAMES}, {'5', PAGE_THREADS}, {'6', PAGE_SITUATIONS}},
     "Slow frames, open scopes or situations", handle_page, true},
    {{{'\n', 0}},
     "Details of the selected row", handle_open, true},
    {{{ESCAPE, 0}},
     "Go back, or clear the filter", handle_back, false},
    {{{'\t', 1}, {-KEY_BTAB, -1}},
     "Next or previous process", handle_next_process, true},
    {{{'p', PAGE_PROCESSES}},
     "List the processes", handle_page, true},
    {{{'m', 0}},
     "Merge the processes with this name", handle_merge, true},
    {{{'t', 0}},
     "One thread in turn, or all", handle_next_thread, true},
    {{{'w', 0}},
     "Last 0.5 s or whole run", handle_span, true},
    {{{' ', 0}},
     "Pause or resume", handle_pause, true},
    {{{'[', -1}, {']', 1}},
     "Step back or forth in time", handle_step, true},
    {{{'{', -1}, {'}', 1}},
     "Leap by a tenth of what is kept", handle_leap, true},
    {{{'b', true}, {'B', false}},
     "Take a baseline, or drop it", handle_baseline, true},
    {{{'x', PROMPT_SPEEDUP}},
     "What if a row were S times as fast", handle_prompt, true},
    {{{'L', PAGE_SOURCES}},
     "List the sources and their problems", handle_page, false},
    {{{'?', PAGE_HELP}, {'h', PAGE_HELP}, {-KEY_F(1), PAGE_HELP}},
     "Help", handle_page, false},
    {{{'q', 0}, {-KEY_F(10), 0}},
     "Quit", handle_quit, false},
};
/* clang-format on */

const size_t action_count = COUNT_OF(actions);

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

enum redo action_press(struct ui *ui, struct key key)
{
    if (key.mouse)
        return handle_mouse(ui, key);
    for (const struct action *action = actions; action < actions + action_count; action++)
        for (const struct binding *binding = action->bindings; binding->key; binding++)
            if (binding->key == key.code && (ui->view.present || !action->needs_process))
                return action->run(ui, binding->argument);
    return REDO_NOTHING;
}
