/* profview without a command: joins the sources and the keyboard to the live viewer. */
#include "viewer/cmd/command.h"
#include "viewer/cmd/view_feed.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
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
    LONGEST_WAIT_MS = 500
};

struct view {
    struct feed feed;
    FILE *keyboard;
};

/* Written by the signal handler, on any thread; it orders nothing else. */
static atomic_bool told_to_end;

static void note_signal(int number)
{
    (void)number;
    told_to_end = true;
}

static bool has_nothing_to_show(const struct feed *feed)
{
    return feed->finished && !ui_fleet(feed->ui)->processes.count;
}

/* False once the terminal has hung up, which no signal tells when SIGHUP is not sent to us. */
static bool wait_for_input(const struct view *view, uint64_t due_ns)
{
    uint64_t now_ns = monotonic_ns(), wait_ns = MAX(due_ns, now_ns) - now_ns;
    struct pollfd watched[] = {
        {.fd = fileno(view->keyboard), .events = POLLIN},
        {.fd = view->feed.news, .events = POLLIN},
    };
    poll(watched, COUNT_OF(watched),
         (int)MIN((wait_ns + MS_IN_NS(1) - 1) / MS_IN_NS(1), LONGEST_WAIT_MS));
    eventfd_read(view->feed.news, &(eventfd_t){0});
    return !(watched[0].revents & (POLLHUP | POLLERR | POLLNVAL));
}

/* Takes the keys, and paints if that is due. False once the user has asked to quit. */
static bool update_screen(struct ui *ui)
{
    for (struct key key; terminal_read(&key);) {
        fleet_note_listening(ui_fleet(ui), monotonic_ns());
        if (!ui_press(ui, key, monotonic_ns()))
            return false;
    }
    fleet_note_listening(ui_fleet(ui), monotonic_ns());
    if (monotonic_ns() >= ui_due_ns(ui))
        ui_paint(ui, monotonic_ns());
    return true;
}

static void run_screen(struct view *view)
{
    struct feed *feed = &view->feed;
    feed_start(feed);
    for (bool goes_on = true; goes_on && !told_to_end;) {
        pthread_mutex_lock(&feed->lock);
        goes_on = !has_nothing_to_show(feed) && update_screen(feed->ui);
        uint64_t due_ns = ui_due_ns(feed->ui);
        pthread_mutex_unlock(&feed->lock);
        goes_on = goes_on && wait_for_input(view, due_ns);
    }
    feed_stop(feed);
}

static enum status explain_nothing(const struct feed *feed)
{
    ARRAY_FOR_EACH (cause, &feed->causes)
        command_error("%s", *cause);
    if (!feed->causes.count)
        command_error("no profiled program found in %s", sources_status(feed->sources, 0).label);
    return STATUS_ERROR;
}

static enum status show(struct view *view, bool mouse)
{
    /* A missing file is told in one line, without the screen flashing by. */
    if (!has_nothing_to_show(&view->feed)) {
        struct text error = {0};
        struct screen *terminal = terminal_open(stdout, view->keyboard, mouse, &error);
        if (!terminal) {
            command_error("%s", text_string(&error));
            text_free(&error);
            return STATUS_ERROR;
        }
        run_screen(view);
        terminal_close(terminal);
        fputs(text_string(&view->feed.unseen), stderr); /* where a command is in one piece */
    }
    return has_nothing_to_show(&view->feed) ? explain_nothing(&view->feed) : STATUS_OK;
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
    view.feed = (struct feed){.sources = sources_open(sources), .ui = ui_new()};
    feed_open(&view.feed);
    enum status status = show(&view, mouse);

    feed_close(&view.feed);
    ui_free(view.feed.ui);
    sources_close(view.feed.sources);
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
