/* The real viewer on a terminal that goes nowhere, with a fake clock. */
#include "tests/screens/screen.h"

#include "viewer/base/or_die.h"
#include "viewer/tui/label.h"

#include <curses.h>
#include <err.h>
#include <time.h>
#include <unistd.h>
#include <wchar.h>

static struct {
    struct screen *terminal;
    struct ui *ui;
    FILE *output, *input;
    int typing;
    uint64_t now_ns;
    struct text text, line;
    ARRAY(struct fake_program *) programs;
} screen;

static void screen_open(void)
{
    int ends[2];
    if (pipe(ends) != 0)
        err(2, "pipe");
    screen.output = or_die(fopen("/dev/null", "we"));
    screen.input = or_die(fdopen(ends[0], "r"));
    screen.typing = ends[1];
    struct text error = {0};
    screen.terminal = terminal_open(screen.output, screen.input, true, &error);
    if (!screen.terminal)
        errx(2, "%s", text_string(&error));
    meta(stdscr, TRUE); /* a pipe has no setting that says its bytes have eight bits */
    screen.ui = ui_new();
    screen.now_ns = 1000000000000;
    screen_resize(80, 24);
}

int screen_setup(void **state)
{
    (void)state;
    setenv("TERM", "xterm-256color", 1);
    setenv("LC_ALL", "C.UTF-8", 1);
    setenv("TZ", "UTC", 1);
    unsetenv("NO_COLOR");
    tzset();
    screen_open();
    return 0;
}

int screen_teardown(void **state)
{
    (void)state;
    ui_free(screen.ui);
    terminal_close(screen.terminal);
    fclose(screen.output);
    fclose(screen.input);
    close(screen.typing);
    text_free(&screen.text);
    text_free(&screen.line);
    ARRAY_FOR_EACH (program, &screen.programs)
        fake_free(*program);
    array_free(&screen.programs);
    return 0;
}

void screen_reopen_with(const char *variable, const char *value)
{
    screen_teardown(NULL);
    setenv(variable, value, 1);
    screen_open();
}

void screen_resize(int width, int height)
{
    resize_term(height, width);
}

struct fake_program *screen_program(const char *name, uint32_t pid)
{
    return *or_die(array_push(&screen.programs)) = fake_start(name, pid);
}

struct ui *screen_ui(void)
{
    return screen.ui;
}

uint64_t screen_now_ns(void)
{
    return screen.now_ns;
}

static void hand_over(struct fake_program *program, bool recorded)
{
    const char *json = fake_publish(program);
    struct text error = {0};
    struct summary *summary = summary_decode(json, strlen(json), &error);
    if (!summary)
        errx(2, "%s", text_string(&error));
    ui_take_summary(
        screen.ui,
        &(struct arrival){.summary = summary, .recorded = recorded, .received_ns = screen.now_ns});
}

void screen_receive(struct fake_program *program)
{
    hand_over(program, false);
}

void screen_load(struct fake_program *program)
{
    hand_over(program, true);
}

void screen_tick(struct fake_program *program)
{
    screen_wait_ms(SUMMARY_PERIOD_MS);
    screen_receive(program);
    ui_paint(screen.ui, screen.now_ns);
}

void screen_wait_ms(uint64_t ms)
{
    screen.now_ns += ms * 1000000;
}

bool screen_press(const char *keys)
{
    ui_paint(screen.ui, screen.now_ns);
    if (write(screen.typing, keys, strlen(keys)) < 0)
        err(2, "write");
    for (struct key key; terminal_read(&key); ui_paint(screen.ui, screen.now_ns))
        if (!ui_press(screen.ui, key, screen.now_ns))
            return false;
    return true;
}

void screen_press_key(char key)
{
    screen_press((char[]){key, '\0'});
}

void screen_click(int x, int y)
{
    screen_press(label_format("\033[<0;%d;%dM", x + 1, y + 1).text);
    screen_press(label_format("\033[<0;%d;%dm", x + 1, y + 1).text);
}

static void read_line(int y, struct text *out)
{
    size_t end = text_length(out);
    for (int x = 0; x < COLS;) {
        cchar_t cell;
        wchar_t codes[CCHARW_MAX + 1];
        attr_t attributes;
        short pair;
        mvin_wch(y, x, &cell);
        getcchar(&cell, codes, &attributes, &pair, NULL);
        text_addf(out, "%ls", codes);
        end = codes[0] == ' ' ? end : text_length(out);
        x += wcwidth(codes[0]) > 1 ? 2 : 1;
    }
    text_truncate(out, end);
}

const char *screen_text(void)
{
    ui_paint(screen.ui, screen.now_ns);
    text_truncate(&screen.text, 0);
    for (int y = 0; y < LINES; y++) {
        read_line(y, &screen.text);
        text_add(&screen.text, "\n");
    }
    return text_string(&screen.text);
}

int screen_y_of(const char *text)
{
    const char *all = screen_text(), *found = strstr(all, text);
    const char *heaviest = strstr(all, HEAVIEST);
    const char *end = heaviest ? strstr(heaviest, "   ") : NULL;
    if (end && found > heaviest && found < end && found < strchr(heaviest, '\n'))
        found = strstr(strchr(heaviest, '\n'), text);
    int y = found ? 0 : -1;
    for (; found && all < found; all++)
        y += *all == '\n';
    return y;
}

static const char *line_at(int y)
{
    text_truncate(&screen.line, 0);
    read_line(y, &screen.line);
    return text_string(&screen.line);
}

int screen_x_of(const char *text, int y)
{
    const char *line = line_at(y), *found = strstr(line, text);
    return found ? label_width(label_format("%.*s", (int)(found - line), line).text) : -1;
}

const char *screen_line_with(const char *text)
{
    int y = screen_y_of(text);
    return y < 0 ? NULL : line_at(y);
}

const char *screen_selection(void)
{
    int y = screen_y_of("\n›");
    return y < 0 ? NULL : line_at(y + 1);
}
