/* The real viewer on a terminal that goes nowhere, with a fake clock. Keys go in as a terminal
 * sends them, and the screen is read back as text. There is one at a time. */
#pragma once

#include "tests/support/fake_program.h"
#include "viewer/tui/ui.h"

#define UP "\033OA"
#define DOWN "\033OB"
#define RIGHT "\033OC"
#define LEFT "\033OD"
#define PAGE_UP "\033[5~"
#define PAGE_DOWN "\033[6~"
#define SHIFT_TAB "\033[Z"
#define F1 "\033OP"
#define F6 "\033[17~"
#define F10 "\033[21~"
#define ESC "\033"
#define BACKSPACE "\177"

/* A cmocka set-up and tear-down: 80 by 24, in UTF-8, with 256 colours, in UTC. */
int screen_setup(void **state);
int screen_teardown(void **state);
#define screen_test(test) cmocka_unit_test_setup_teardown(test, screen_setup, screen_teardown)

/* Starts afresh with one environment variable changed. */
void screen_reopen_with(const char *variable, const char *value);
void screen_resize(int width, int height);

/* An imaginary program that lasts until the tear-down. */
struct fake_program *screen_program(const char *name, uint32_t pid);

struct ui *screen_ui(void);
uint64_t screen_now_ns(void);

/* These end the program's window and hand its summary over: at once, as if from a file, or live
 * after half a second. */
void screen_receive(struct fake_program *program);
void screen_load(struct fake_program *program);
void screen_tick(struct fake_program *program);

void screen_wait_ms(uint64_t ms);

/* False if the viewer quit. */
bool screen_press(const char *keys);
void screen_press_key(char key);
void screen_click(int x, int y);

/* Each paints first. Lines lose their trailing blanks. Valid until the next of these calls. */
const char *screen_text(void);
const char *screen_line_with(const char *text);
const char *screen_selection(void);

/* Where a text first stands, or -1. Columns are the terminal's. The header names the heaviest row
 * too, so a name is found there only by a text that starts with HEAVIEST. */
#define HEAVIEST "most self time: "
int screen_y_of(const char *text);
int screen_x_of(const char *text, int y);

#define assert_shown(text) assert_contains(screen_text(), text)

#define assert_hidden(text)                                       \
    do {                                                          \
        if (screen_y_of(text) >= 0)                               \
            fail_msg("\"%s\" is in:\n%s", (text), screen_text()); \
    } while (0)

#define assert_above(upper, lower)                                                       \
    do {                                                                                 \
        if (screen_y_of(upper) < 0 || screen_y_of(upper) >= screen_y_of(lower))          \
            fail_msg("\"%s\" is not above \"%s\" in:\n%s", upper, lower, screen_text()); \
    } while (0)
