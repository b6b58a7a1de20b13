/* Feeds the live viewer from its sources, on a thread of its own. */
#include "viewer/cmd/view_feed.h"

#include "viewer/base/or_die.h"
#include "viewer/base/sample_request.h"

#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum {
    TAKING_MS = 8,   /* the longest that it takes summaries without doing anything else */
    RESTING_MS = 20, /* lets many processes' summaries gather, so that we wake less often */
    CHECK_MS = 200,
    LOOKING_MS = 3000, /* between two looks for programs that are out of sight */
};

static void take_problem(struct feed *feed, const struct source_event *event)
{
    ui_take_problem(feed->ui, event->problem, monotonic_ns());
    if (!ui_fleet(feed->ui)->processes.count && (event->fatal || !feed->causes.count))
        *or_die(array_push(&feed->causes)) = or_die(strdup(event->problem));
}

/* Outside the lock. True if the view's own were made too. */
static bool make_figures(struct feed *feed, struct arrival *arrival)
{
    struct figures_request request;
    pthread_mutex_lock(&feed->lock);
    bool stale = fleet_is_stale(ui_fleet(feed->ui), arrival->summary);
    bool shown = !stale && ui_wants_figures(feed->ui, arrival->summary, &request);
    pthread_mutex_unlock(&feed->lock);
    if (stale)
        return false;
    or_die(figures_compute(&feed->for_playback, arrival->summary, FIGURES_DEFAULT));
    arrival->figures = &feed->for_playback;
    /* A recording goes by too fast for that to pay. */
    if (!shown || arrival->recorded)
        return false;
    for (request.tree = TREE_PATHS; request.tree <= TREE_FLAT; request.tree++)
        or_die(figures_compute(&feed->for_view[request.tree], arrival->summary, request));
    return true;
}

static void take_event(struct feed *feed, struct source_event *event)
{
    bool offers = !event->problem && make_figures(feed, &event->arrival);
    pthread_mutex_lock(&feed->lock);
    uint64_t due_ns = ui_due_ns(feed->ui);
    if (event->problem)
        take_problem(feed, event);
    else
        ui_take_summary(feed->ui, &event->arrival);
    for (int tree = 0; offers && tree < TREE_KINDS; tree++)
        ui_offer_figures(feed->ui, &feed->for_view[tree]);
    bool sooner = ui_due_ns(feed->ui) < due_ns;
    pthread_mutex_unlock(&feed->lock);
    if (sooner)
        eventfd_write(feed->news, 1);
}

/* Returns how long to leave the sources alone, in ms; -1 to wait on them. */
static int take_events(struct feed *feed)
{
    uint64_t end_ns = monotonic_ns() + MS_IN_NS(TAKING_MS);
    int rest_ms = -1;
    for (struct source_event event; sources_next(feed->sources, &event); rest_ms = RESTING_MS) {
        take_event(feed, &event);
        if (monotonic_ns() >= end_ns)
            return 0;
    }
    return rest_ms;
}

static void ask_for_samples(struct feed *feed)
{
    struct text runs = {0};
    ui_sampled_runs_write(feed->ui, &runs);
    bool changed = strcmp(text_string(&runs), text_string(&feed->sampled)) != 0;
    if (changed || (text_length(&runs) && monotonic_due(SAMPLE_REQUEST_REPEAT_MS, &feed->asked_ns)))
        sources_sample(feed->sources, text_string(&runs));
    text_free(&feed->sampled);
    feed->sampled = runs;
}

/* Tells the ui of the sources, and them of the ui. False once it is time to stop. */
static bool sync_with_ui(struct feed *feed)
{
    pthread_mutex_lock(&feed->lock);
    bool has_just_finished = !feed->finished && sources_finished(feed->sources);
    feed->finished |= has_just_finished;
    for (size_t i = 0; i < sources_count(feed->sources); i++)
        ui_set_link(feed->ui, i, sources_status(feed->sources, i));
    if (monotonic_due(CHECK_MS, &feed->checked_ns) || has_just_finished) {
        sources_mark_vanished(feed->sources, ui_fleet(feed->ui));
        ask_for_samples(feed);
    }
    if (has_just_finished)
        ui_refresh_soon(feed->ui);
    bool stopping = feed->stopping;
    pthread_mutex_unlock(&feed->lock);
    if (has_just_finished)
        eventfd_write(feed->news, 1);
    return !stopping;
}

static void look_for_unseen(struct feed *feed)
{
    pthread_mutex_lock(&feed->lock);
    bool is_empty = !ui_fleet(feed->ui)->processes.count;
    pthread_mutex_unlock(&feed->lock);
    if (is_empty ? !monotonic_due(LOOKING_MS, &feed->looked_ns) : !text_length(&feed->unseen))
        return;
    struct text unseen = {0};
    if (is_empty)
        sources_write_unseen(feed->sources, &unseen);
    pthread_mutex_lock(&feed->lock);
    text_free(&feed->unseen);
    feed->unseen = unseen;
    ui_set_unseen(feed->ui, text_string(&feed->unseen));
    pthread_mutex_unlock(&feed->lock);
}

static void *run(void *context)
{
    struct feed *feed = context;
    for (int rest_ms = take_events(feed); sync_with_ui(feed); rest_ms = take_events(feed)) {
        look_for_unseen(feed);
        bool listening = rest_ms < 0 && !sources_finished(feed->sources);
        struct pollfd watched[] = {
            {.fd = feed->stop, .events = POLLIN},
            {.fd = listening ? sources_descriptor(feed->sources) : -1, .events = POLLIN},
        };
        poll(watched, COUNT_OF(watched), rest_ms < 0 ? CHECK_MS : rest_ms);
    }
    return NULL;
}

void feed_open(struct feed *feed)
{
    pthread_mutex_init(&feed->lock, NULL);
    feed->news = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    feed->stop = eventfd(0, EFD_CLOEXEC);
    or_die(feed->news >= 0 && feed->stop >= 0);
    take_events(feed);
    sync_with_ui(feed);
}

/* Signals are left to the screen's thread, whose wait they must end. */
void feed_start(struct feed *feed)
{
    sigset_t all, former;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &former);
    or_die(pthread_create(&feed->thread, NULL, run, feed) == 0);
    pthread_sigmask(SIG_SETMASK, &former, NULL);
}

void feed_stop(struct feed *feed)
{
    pthread_mutex_lock(&feed->lock);
    feed->stopping = true;
    pthread_mutex_unlock(&feed->lock);
    eventfd_write(feed->stop, 1);
    pthread_join(feed->thread, NULL);
}

void feed_close(struct feed *feed)
{
    ARRAY_FOR_EACH (cause, &feed->causes)
        free(*cause);
    array_free(&feed->causes);
    figures_free(&feed->for_playback);
    for (int tree = 0; tree < TREE_KINDS; tree++)
        figures_free(&feed->for_view[tree]);
    text_free(&feed->sampled);
    text_free(&feed->unseen);
    close(feed->news);
    close(feed->stop);
    pthread_mutex_destroy(&feed->lock);
}
