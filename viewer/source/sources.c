/* Opens any mix of sources, and takes their events in turn. */
#include "viewer/source/sources.h"

#include "protocol/address.h"
#include "protocol/pid_space.h"
#include "viewer/base/or_die.h"
#include "viewer/source/pid.h"
#include "viewer/source/source.h"

#include <strings.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

enum {
    STEPS_PER_TURN = 64,  /* so that no source starves the others */
    STEPS_PER_CALL = 256, /* so that a file with nothing for us does not freeze the caller */
    STILL_WRITING_MS = 2000,
    OVERDUE_MS = SUMMARY_PERIOD_MS + 100,
};

struct sources {
    ARRAY(struct source) all; /* never moves once they are open */
    size_t turn, steps_in_turn;
    size_t reading; /* files are read one after the other: this is the first that has not ended */
    bool stopped;

    const char *name;
    uint32_t pid;
    uint64_t pid_space;

    int poller;
    int reminder; /* an eventfd, readable while there is work that no descriptor announces */
    bool busy;
};

static void set_busy(struct sources *sources, bool busy)
{
    if (busy && !sources->busy)
        eventfd_write(sources->reminder, 1);
    else if (!busy && sources->busy)
        eventfd_read(sources->reminder, &(eventfd_t){0});
    sources->busy = busy;
}

/* Each publisher takes a descriptor, and nanomsg spins when it has none left to accept with. */
static void raise_descriptor_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

/* Another scheme, or HOST:PORT or USER@HOST with none. */
static bool looks_remote(const char *name)
{
    return strstr(name, "://") || (strpbrk(name, ":@") && !strchr(name, '/'));
}

static void open_named(struct source *source, const char *name,
                       const struct source_options *options)
{
    bool no_file = access(name, F_OK) != 0;
    if (address_after_scheme(name, "ssh")) {
        ssh_open(source, name, options->remote_command);
    } else if (address_after_scheme(name, "tcp")) {
        tcp_open(source, name);
    } else if (strcmp(name, "local") == 0 || (strcasecmp(name, "local") == 0 && no_file)) {
        local_open(source);
    } else if (no_file && looks_remote(name)) {
        source_label(source, name);
        source_fail(
            source,
            "no such file; for another machine, write ssh://[USER@]HOST or tcp://HOST:PORT");
    } else {
        file_open(source, name);
    }
}

struct sources *sources_open(const struct source_options *options)
{
    raise_descriptor_limit();
    struct sources *sources = or_die(malloc(sizeof *sources));
    *sources = (struct sources){
        .name = options->name,
        .pid = options->pid,
        .pid_space = pid_space_read(),
        .poller = epoll_create1(EPOLL_CLOEXEC),
        .reminder = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
    };
    or_die(sources->poller >= 0 && sources->reminder >= 0);
    epoll_ctl(sources->poller, EPOLL_CTL_ADD, sources->reminder,
              &(struct epoll_event){.events = EPOLLIN});
    set_busy(sources, true);

    size_t named = options->sources.count, count = named + options->listen.count;
    or_die(array_resize(&sources->all, count ? count : 1));
    for (size_t i = 0; i < sources->all.count; i++) {
        struct source *source = &sources->all.items[i];
        source->poller = sources->poller;
        if (i < named)
            open_named(source, options->sources.items[i], options);
        else if (i < count)
            tcp_listen(source, options->listen.items[i - named]);
        else
            local_open(source);
    }
    ARRAY_FOR_EACH (source, &sources->all)
        if (source->kind && source->kind->await)
            source->kind->await(source);
    return sources;
}

void sources_stop(struct sources *sources)
{
    sources->stopped = true;
    ARRAY_FOR_EACH (source, &sources->all) {
        source->stopped = true;
        if (source->kind && source->kind->stop && !source->exhausted)
            source->kind->stop(source);
    }
}

void sources_close(struct sources *sources)
{
    ARRAY_FOR_EACH (source, &sources->all)
        source_free(source);
    array_free(&sources->all);
    close(sources->poller);
    close(sources->reminder);
    free(sources);
}

static bool is_file_being_read(const struct source *source)
{
    return source->kind && source->status.size;
}

static enum source_step step_in_turn(struct sources *sources, struct source_event *event)
{
    struct source *all = sources->all.items;
    while (sources->reading < sources->all.count && !is_file_being_read(&all[sources->reading]))
        sources->reading++;
    if (sources->turn > sources->reading && is_file_being_read(&all[sources->turn]))
        return STEP_DRY;
    return source_step(&all[sources->turn], event);
}

/* Frees a summary that is not for the caller. */
static bool is_wanted(const struct sources *sources, struct arrival *arrival)
{
    bool wanted = (!sources->name || strcmp(sources->name, arrival->summary->name) == 0) &&
                  (!sources->pid || sources->pid == arrival->summary->pid);
    if (!wanted)
        summary_free(arrival->summary);
    arrival->source = sources->turn;
    return wanted;
}

bool sources_next(struct sources *sources, struct source_event *event)
{
    size_t dry = 0, steps = 0;
    bool found = false;
    while (!found && dry < sources->all.count && (steps < STEPS_PER_CALL || sources->stopped)) {
        *event = (struct source_event){0};
        enum source_step step = step_in_turn(sources, event);
        found = step == STEP_EVENT && (event->problem || is_wanted(sources, &event->arrival));
        dry = step == STEP_DRY ? dry + 1 : 0;
        steps += step != STEP_DRY;
        if (step == STEP_DRY || ++sources->steps_in_turn == STEPS_PER_TURN) {
            sources->turn = (sources->turn + 1) % sources->all.count;
            sources->steps_in_turn = 0;
        }
    }
    set_busy(sources, dry < sources->all.count);
    return found;
}

int sources_descriptor(const struct sources *sources)
{
    return sources->poller;
}

size_t sources_count(const struct sources *sources)
{
    return sources->all.count;
}

struct source_status sources_status(const struct sources *sources, size_t index)
{
    return sources->all.items[index].status;
}

bool sources_finished(const struct sources *sources)
{
    ARRAY_FOR_EACH (source, &sources->all)
        if (source->kind || source->notices_taken < text_length(&source->notices))
            return false;
    return true;
}

static bool runs_here(const struct sources *sources, const struct summary *summary)
{
    return sources->pid_space && summary->pid_space == sources->pid_space;
}

/* A file that a program here is still writing ends early, but the program is not gone. Here, and
 * only here, the summary's wall clock is known to be ours. */
static bool is_still_writing(const struct sources *sources, const struct summary *summary)
{
    uint64_t now_ms = (uint64_t)time(NULL) * 1000;
    return runs_here(sources, summary) && now_ms < summary->time_ms + STILL_WRITING_MS &&
           !pid_vanished(summary->pid);
}

static void mark_process(const struct sources *sources, struct process *process, uint64_t now_ns)
{
    const struct summary *summary = process->summary;
    const struct source *source = &sources->all.items[process->source];
    if (!source->status.live && !source->kind) {
        process->vanished = !is_still_writing(sources, summary);
        return;
    }
    if (now_ns < process->heard_ns + MS_IN_NS(OVERDUE_MS))
        return;
    /* A pipe that keeps us waiting carries programs as they run. */
    if (source->waiting)
        process->recorded = false;
    if (!process->recorded)
        process->vanished = runs_here(sources, summary) && pid_vanished(summary->pid);
}

void sources_mark_vanished(const struct sources *sources, struct fleet *fleet)
{
    uint64_t now_ns = monotonic_ns();
    fleet_attend(fleet, now_ns);
    ARRAY_FOR_EACH (process, &fleet->processes)
        if (!(*process)->summary->last && !(*process)->vanished)
            mark_process(sources, *process, now_ns);
}
