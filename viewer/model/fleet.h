/* The table of runs: one `struct process` for each run of a program, with its latest summary.
 * Every command keeps its runs here, and nowhere else:
 *
 * - Give each summary to fleet_add, the one place that rejects a repeated or older one.
 * - The fleet owns what it is given. To use a summary past the next fleet_add, call summary_hold.
 * - fleet_add gives a summary's slow frames the details that earlier summaries of its run brought.
 *   So read `frame->detail` of any summary that the fleet has taken; there is no look-up.
 * - Put whatever else you keep for a run in its `data`, and set `release` to free that.
 * - Whether one run is the restart of another is decided in restart.h.
 *
 * It does no I/O. Times named now_ns come from the caller's monotonic clock. */
#pragma once

#include "protocol/containers/map.h"
#include "protocol/summary.h"

enum {
    FLEET_MAX_PROCESSES = 2000
};

enum process_state {
    PROCESS_RUNNING,
    PROCESS_STALLED,
    PROCESS_SILENT,
    PROCESS_EXITED,
    PROCESS_GONE,
};

/* A summary as it arrives. */
struct arrival {
    struct summary *summary;
    bool recorded; /* from a file */
    uint64_t received_ns;
    uint64_t late_ns; /* the least that it is known to have spent on its way */
    size_t source;    /* the index of the source that brought it */
    const char *json; /* the same summary, on one line; the fleet does not keep this */
    size_t json_length;
    const struct figures *figures; /* its FIGURES_DEFAULT, if someone has made them already */
};

/* One run of one program. */
struct process {
    uint64_t id;             /* the hash of its run id */
    uint64_t number;         /* the fleet's run count when it came in */
    struct summary *summary; /* the latest */
    uint64_t heard_ns;       /* when that came */
    uint64_t late_ns;        /* how old it was by then: see lateness.h */
    size_t source;           /* which source brought it; a live one goes before any file */
    uint64_t resumed_ns;     /* when the viewer last came back from being suspended */
    bool recorded;           /* it comes from a file, so waiting changes nothing */
    bool vanished;           /* its local pid has gone, or its file ended without a last summary */
    bool pid_lives;          /* its local pid was still there when a summary was overdue */
    bool cut_short;          /* its later summaries were left out: see part/part.h */
    void *data;              /* for the fleet's user; NULL at first */
};

/* A zeroed one is empty and ready for use. The first three members are the user's to set. */
struct fleet {
    void (*release)(void *context, void *data); /* called for a dropped process that has data */
    void *context;
    bool unlimited; /* FLEET_MAX_PROCESSES does not apply */

    ARRAY(struct process *) processes; /* in the order first heard */
    uint64_t run_count;                /* of all that it was given, kept or not */
    uint64_t refused;                  /* summaries of processes past the limit */
    uint64_t dropped;                  /* ended processes that were dropped */
    uint64_t listened_ns;              /* the latest fleet_note_listening */
    struct map by_id;                  /* from an id to the address of its process */
    struct map absent[2]; /* from the id of a run lately dropped or refused to its sequence */
};

/* Takes the summary. Returns its process; or NULL if the summary is stale, or the table is full of
 * runs that have not ended. To make room, it drops the ended process heard longest ago. */
struct process *fleet_add(struct fleet *fleet, const struct arrival *arrival);

/* Whether the fleet has been given this summary, or a later one of its run. */
bool fleet_is_stale(const struct fleet *fleet, const struct summary *summary);

struct process *fleet_find(const struct fleet *fleet, uint64_t id);

/* Drops the processes that have ended, and were last heard at least this long ago. */
void fleet_forget_ended(struct fleet *fleet, uint64_t unheard_ns, uint64_t now_ns);

/* Says that the viewer is listening. A long gap between two calls means that it was suspended,
 * and silence in that gap makes no process gone. */
void fleet_note_listening(struct fleet *fleet, uint64_t now_ns);

void fleet_free(struct fleet *fleet);

/* The id of the process that sent a summary. */
uint64_t process_id(const struct summary *summary);

/* A child (summary_is_child) is never stalled or gone: when it vanishes, it has exited. */
enum process_state process_state(const struct process *process, uint64_t now_ns);
const char *process_state_name(enum process_state state);

/* For the screen: the name, or for a child "child" and then "child done". */
const char *process_state_label(enum process_state state, const struct summary *summary);

bool process_state_is_live(enum process_state state); /* a silent one is neither */
bool process_state_is_ended(enum process_state state);
bool process_has_ended(const struct process *process, uint64_t now_ns);
