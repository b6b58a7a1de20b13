/* Takes the terminal over, reads its keys, and gives it back. */
#include "viewer/tui/terminal.h"

#include "viewer/tui/canvas.h"

#include <curses.h>
#include <locale.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>

enum {
    ESCAPE_DELAY_MS = 25
};

/* Written by the signal handler, on any thread; it orders nothing else. */
static atomic_bool told_to_suspend;

/* curses' own handler would redraw the screen from inside whatever the signal interrupted. */
static void note_suspension(int number)
{
    (void)number;
    told_to_suspend = true;
}

static void suspend(void)
{
    /* Under a script, the shell may already own the terminal. If SIGTTOU stopped us in endwin, the
     * raise below would stop us a second time after fg. */
    sighandler_t former = signal(SIGTTOU, SIG_IGN);
    endwin();
    signal(SIGTTOU, former);
    signal(SIGTSTP, SIG_DFL);
    raise(SIGTSTP);
    signal(SIGTSTP, note_suspension);
    refresh();
}

static bool can_move_cursor(void)
{
    return tigetstr("cup") != NULL;
}

SCREEN *terminal_open(FILE *output, FILE *input, bool mouse, struct text *error)
{
    setlocale(LC_CTYPE, "");
    /* Exported, these would keep curses from following the window's size. */
    unsetenv("LINES");
    unsetenv("COLUMNS");
    signal(SIGTSTP, note_suspension);

    SCREEN *screen = newterm(NULL, output, input);
    if (!screen || !can_move_cursor()) {
        const char *type = getenv("TERM");
        text_addf(error, "cannot draw on a terminal of type '%s': set TERM, or use profview report",
                  type ? type : "");
        terminal_close(screen);
        return NULL;
    }
    cbreak();
    noecho();
    nodelay(stdscr, TRUE);
    keypad(stdscr, TRUE);
    /* Over a slow link, a key's bytes come far apart: curses has read the user's own setting. */
    if (!getenv("ESCDELAY"))
        set_escdelay(ESCAPE_DELAY_MS);
    curs_set(0);
    canvas_styles_start();
    if (mouse) {
        /* After an event that it masks out, curses waits for a key, whatever nodelay says. */
        mousemask(ALL_MOUSE_EVENTS, NULL);
        mouseinterval(0);
    }
    return screen;
}

void terminal_close(SCREEN *screen)
{
    if (screen) {
        endwin();
        delscreen(screen);
    }
}

bool terminal_read(struct key *key)
{
    if (atomic_exchange(&told_to_suspend, false))
        suspend();
    /* Not get_wch, which swallows the keys after a byte that the locale does not know. */
    int code = getch();
    if (code == ERR)
        return false;
    *key = (struct key){.code = code >= KEY_MIN ? -code : code};

    MEVENT event;
    if (key->code == -KEY_MOUSE && getmouse(&event) == OK) {
        key->mouse = event.bstate & BUTTON1_PRESSED   ? MOUSE_CLICK
                     : event.bstate & BUTTON4_PRESSED ? MOUSE_WHEEL_UP
                     : event.bstate & BUTTON5_PRESSED ? MOUSE_WHEEL_DOWN
                                                      : MOUSE_NONE;
        key->x = event.x;
        key->y = event.y;
    }
    return true;
}
