/* The processes that a viewer knows: their latest summaries and their states.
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

/* One run of one program. */
struct process {
    uint64_t id;             /* the hash of its run id */
    struct summary *summary; /* the latest; fleet_add replaces and frees it */
    uint64_t heard_ns;       /* when that came */
    uint64_t awaited_ns;     /* when the viewer last came back from being suspended */
    bool recorded;           /* it comes from a file, so waiting changes nothing */
    bool vanished; /* its local pid is no more, or its file ended without a last summary */
};

struct fleet {
    ARRAY(struct process *) processes; /* in the order first heard */
    uint64_t refused;                  /* summaries of processes past the limit */
    uint64_t dropped;                  /* ended processes that made room for others */
    struct map places;                 /* from an id to its index in `processes` */
    uint64_t attended_ns;              /* the latest fleet_attend */
    bool borrows;                      /* the summaries that it accepts stay the caller's to free */
};

/* Takes the summary. Returns its process; or NULL, having freed the summary, if it is no newer
 * than the one held or its process is refused. May drop the process that is longest gone. */
struct process *fleet_add(struct fleet *fleet, struct summary *summary, bool recorded,
                          uint64_t now_ns);

struct process *fleet_find(const struct fleet *fleet, uint64_t id);

/* Drops the processes that have ended, and were last heard at least this long ago. */
void fleet_forget_ended(struct fleet *fleet, uint64_t unheard_ns, uint64_t now_ns);

/* Says that the viewer is listening. A long gap between two calls means that it was suspended,
 * and silence in that gap makes no process gone. */
void fleet_attend(struct fleet *fleet, uint64_t now_ns);

/* A zeroed fleet is empty and ready for use. */
void fleet_free(struct fleet *fleet);

/* The id of the process that sent a summary. */
uint64_t process_id(const struct summary *summary);

enum process_state process_state(const struct process *process, uint64_t now_ns);
const char *process_state_name(enum process_state state);
bool process_state_is_ended(enum process_state state);
bool process_has_ended(const struct process *process, uint64_t now_ns);
