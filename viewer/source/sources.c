/* Opens any mix of sources, and takes their events in turn. */
#include "viewer/source/sources.h"

#include "protocol/address.h"
#include "protocol/containers/text.h"
#include "protocol/pid_space.h"
#include "viewer/base/or_die.h"
#include "viewer/source/profiled.h"
#include "viewer/source/reader.h"
#include "viewer/source/unseen.h"

#include <strings.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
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
    int wake_up; /* an eventfd, readable while there is work that no descriptor announces */
    bool busy;
};

static void set_busy(struct sources *sources, bool busy)
{
    if (busy && !sources->busy)
        eventfd_write(sources->wake_up, 1);
    else if (!busy && sources->busy)
        eventfd_read(sources->wake_up, &(eventfd_t){0});
    sources->busy = busy;
}

static const struct source_kind *kind_of(const char *name)
{
    if (address_after_scheme(name, "ssh"))
        return &ssh_kind;
    if (address_after_scheme(name, "tcp"))
        return &tcp_kind;
    if (strcmp(name, "local") == 0 || (strcasecmp(name, "local") == 0 && access(name, F_OK) != 0))
        return &local_kind;
    return &file_kind;
}

struct sources *sources_open(const struct source_options *options)
{
    struct sources *sources = or_die(malloc(sizeof *sources));
    *sources = (struct sources){
        .name = options->name,
        .pid = options->pid,
        .pid_space = pid_space_read(),
        .poller = epoll_create1(EPOLL_CLOEXEC),
        .wake_up = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
    };
    or_die(sources->poller >= 0 && sources->wake_up >= 0);
    epoll_ctl(sources->poller, EPOLL_CTL_ADD, sources->wake_up,
              &(struct epoll_event){.events = EPOLLIN});
    set_busy(sources, true);

    size_t named = options->sources.count, count = named + options->listen.count;
    or_die(array_resize(&sources->all, count ? count : 1));
    for (size_t i = 0; i < sources->all.count; i++) {
        struct source *source = &sources->all.items[i];
        source->poller = sources->poller;
        source->remote_command = options->remote_command;
        if (i < named)
            reader_open(source, kind_of(options->sources.items[i]), options->sources.items[i]);
        else if (i < count)
            reader_open(source, &listen_kind, options->listen.items[i - named]);
        else
            reader_open(source, &local_kind, "local");
    }
    ARRAY_FOR_EACH (source, &sources->all)
        if (source->kind->await && !source->exhausted)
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
        reader_free(source);
    array_free(&sources->all);
    close(sources->poller);
    close(sources->wake_up);
    free(sources);
}

static bool is_file_being_read(const struct source *source)
{
    return source->kind && source->status.size;
}

static enum reader_step step_in_turn(struct sources *sources, struct source_event *event)
{
    struct source *all = sources->all.items;
    while (sources->reading < sources->all.count && !is_file_being_read(&all[sources->reading]))
        sources->reading++;
    if (sources->turn > sources->reading && is_file_being_read(&all[sources->turn]))
        return STEP_IDLE;
    return reader_step(&all[sources->turn], event);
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
    size_t idle = 0, steps = 0;
    bool found = false;
    while (!found && idle < sources->all.count && (steps < STEPS_PER_CALL || sources->stopped)) {
        *event = (struct source_event){0};
        enum reader_step step = step_in_turn(sources, event);
        found = step == STEP_EVENT && (event->problem || is_wanted(sources, &event->arrival));
        idle = step == STEP_IDLE ? idle + 1 : 0;
        steps += step != STEP_IDLE;
        if (step == STEP_IDLE || ++sources->steps_in_turn == STEPS_PER_TURN) {
            sources->turn = (sources->turn + 1) % sources->all.count;
            sources->steps_in_turn = 0;
        }
    }
    set_busy(sources, idle < sources->all.count);
    return found;
}

void sources_sample(const struct sources *sources, const char *runs)
{
    ARRAY_FOR_EACH (source, &sources->all)
        if (source->kind && source->kind->sample && !source->stopped)
            source->kind->sample(source, runs);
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

void sources_write_unseen(const struct sources *sources, struct text *out)
{
    bool is_local = false;
    ARRAY_FOR_EACH (source, &sources->all)
        is_local |= source->kind == &local_kind && source->status.link == LINK_UP;
    if (is_local)
        unseen_write(out);
}

bool sources_finished(const struct sources *sources)
{
    ARRAY_FOR_EACH (source, &sources->all)
        if (source->kind || source->problems_taken < text_length(&source->problems))
            return false;
    return true;
}

static bool runs_here(const struct sources *sources, const struct summary *summary)
{
    return sources->pid_space && summary->pid_space == sources->pid_space;
}

/* A file that is still being written ends early, but its program is not gone. Only for a program
 * on this machine is the summary's wall clock known to be ours. */
static bool is_still_writing(const struct sources *sources, const struct summary *summary)
{
    uint64_t now_ms = (uint64_t)time(NULL) * 1000;
    return runs_here(sources, summary) && now_ms < summary->time_ms + STILL_WRITING_MS &&
           !profiled_has_vanished(summary->pid);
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
    /* A pipe that runs empty is being written as its programs run, so they count as live. */
    if (source->waiting)
        process->recorded = false;
    if (!process->recorded && runs_here(sources, summary)) {
        process->vanished = profiled_has_vanished(summary->pid);
        process->pid_lives = !process->vanished;
    }
}

void sources_mark_vanished(const struct sources *sources, struct fleet *fleet)
{
    uint64_t now_ns = monotonic_ns();
    fleet_note_listening(fleet, now_ns);
    ARRAY_FOR_EACH (process, &fleet->processes)
        if (!(*process)->summary->last && !(*process)->vanished)
            mark_process(sources, *process, now_ns);
}
