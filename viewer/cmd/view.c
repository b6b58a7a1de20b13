/* profview without a command: joins the sources and the keyboard to the live viewer. */

#include "viewer/base/or_die.h"
#include "viewer/cmd/command.h"
#include "viewer/tui/ui.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/param.h>
#include <unistd.h>

enum {
    OPTION_MOUSE
};

static const struct command_option options[] = {
    [OPTION_MOUSE] = {"mouse", NULL, "take clicks and the wheel; selecting text then needs Shift"},
    {0},
};

enum {
    TAKING_MS = 8,   /* the longest that summaries keep a key waiting */
    RESTING_MS = 20, /* lets many processes' summaries gather, so that we wake less often */
    LONGEST_WAIT_MS = 500,
};

struct view {
    struct sources *sources;
    struct ui *ui;
    FILE *keyboard;
    ARRAY(char *) causes; /* why there is nothing to show, for as long as that is so */
};

/* Written by the signal handler, on any thread; it orders nothing else. */
static atomic_bool told_to_end;

static void note_signal(int number)
{
    (void)number;
    told_to_end = true;
}

static void take_event(struct view *view, const struct source_event *event)
{
    if (!event->problem) {
        ui_take_summary(view->ui, &event->arrival);
        return;
    }
    ui_take_problem(view->ui, event->problem, monotonic_ns());
    if (!ui_fleet(view->ui)->processes.count && (event->fatal || !view->causes.count))
        *or_die(array_push(&view->causes)) = or_die(strdup(event->problem));
}

/* Returns how long to leave the sources alone, in ms; -1 to wait on them. */
static int take_events(struct view *view)
{
    uint64_t end_ns = monotonic_ns() + MS_IN_NS(TAKING_MS);
    int rest_ms = -1;
    for (struct source_event event; sources_next(view->sources, &event); rest_ms = RESTING_MS) {
        take_event(view, &event);
        if (monotonic_ns() >= end_ns)
            return 0;
    }
    return rest_ms;
}

static bool has_nothing_to_show(const struct view *view)
{
    return sources_finished(view->sources) && !ui_fleet(view->ui)->processes.count;
}

static void paint(struct view *view)
{
    for (size_t i = 0; i < sources_count(view->sources); i++)
        ui_set_link(view->ui, i, sources_status(view->sources, i));
    ui_paint(view->ui, monotonic_ns());
}

/* False once the terminal has hung up, which no signal tells when SIGHUP is not sent to us. */
static bool wait_for_input(const struct view *view, int rest_ms)
{
    uint64_t now_ns = monotonic_ns(), due_ns = MAX(ui_due_ns(view->ui), now_ns);
    int wait_ms = (int)MIN((due_ns - now_ns + MS_IN_NS(1) - 1) / MS_IN_NS(1), LONGEST_WAIT_MS);
    bool listening = rest_ms < 0 && !sources_finished(view->sources);
    struct pollfd watched[] = {
        {.fd = fileno(view->keyboard), .events = POLLIN},
        {.fd = listening ? sources_descriptor(view->sources) : -1, .events = POLLIN},
    };
    poll(watched, COUNT_OF(watched), rest_ms < 0 ? wait_ms : MIN(wait_ms, rest_ms));
    return !(watched[0].revents & (POLLHUP | POLLERR | POLLNVAL));
}

/* False once the user has asked to quit. */
static bool take_keys(struct view *view)
{
    bool pressed = false;
    for (struct key key; terminal_read(&key); pressed = true)
        if (!ui_press(view->ui, key, monotonic_ns()))
            return false;
    if (pressed)
        paint(view);
    return true;
}

static void run_screen(struct view *view)
{
    while (!told_to_end && !has_nothing_to_show(view) && take_keys(view)) {
        int rest_ms = take_events(view);
        if (monotonic_ns() >= ui_due_ns(view->ui)) {
            sources_mark_vanished(view->sources, ui_fleet(view->ui));
            paint(view);
        }
        if (!wait_for_input(view, rest_ms))
            return;
    }
}

static enum status explain_nothing(const struct view *view)
{
    ARRAY_FOR_EACH (cause, &view->causes)
        command_error("%s", *cause);
    if (!view->causes.count)
        command_error("no profiled program found in %s", sources_status(view->sources, 0).label);
    return STATUS_ERROR;
}

static enum status show(struct view *view, bool mouse)
{
    /* A missing file is told in one line, without the screen flashing by. */
    take_events(view);
    if (!has_nothing_to_show(view)) {
        struct text error = {0};
        struct screen *terminal = terminal_open(stdout, view->keyboard, mouse, &error);
        if (!terminal) {
            command_error("%s", text_string(&error));
            text_free(&error);
            return STATUS_ERROR;
        }
        run_screen(view);
        terminal_close(terminal);
    }
    return has_nothing_to_show(view) ? explain_nothing(view) : STATUS_OK;
}

enum status view_sources(const struct source_options *sources, bool mouse)
{
    if (!isatty(STDOUT_FILENO))
        return report_plain(sources);
    /* Summaries may be coming in on stdin. */
    struct view view = {.keyboard = isatty(STDIN_FILENO) ? stdin : fopen("/dev/tty", "re")};
    if (!view.keyboard)
        return command_error("cannot read keys from /dev/tty: %s; use profview report",
                             strerror(errno));

    static const int ending_signals[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < COUNT_OF(ending_signals); i++)
        sigaction(ending_signals[i], &(struct sigaction){.sa_handler = note_signal}, NULL);
    view.sources = sources_open(sources);
    view.ui = ui_new();
    enum status status = show(&view, mouse);

    ui_free(view.ui);
    sources_close(view.sources);
    ARRAY_FOR_EACH (cause, &view.causes)
        free(*cause);
    array_free(&view.causes);
    if (view.keyboard != stdin)
        fclose(view.keyboard);
    return status;
}

static enum status run(const struct invocation *invocation)
{
    return view_sources(&invocation->sources, invocation->values[OPTION_MOUSE]);
}

const struct command view_command = {
    .name = "",
    .operands = "[SOURCE...]",
    .purpose = "watch profiled programs live, or step through a recording",
    .takes_sources = true,
    .options = options,
    .run = run,
};
