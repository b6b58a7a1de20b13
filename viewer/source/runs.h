/* What the sources remember of the runs that they heard lately, in bounded memory: enough to pass
 * each live summary on once, and to know an old one that has waited in a queue. */
#pragma once

#include "viewer/model/fleet.h"

struct run_record {
    size_t source; /* the index of the latest to bring it; a live one goes before any file */
    bool live;
    uint64_t sequence, uptime_ns, arrived_ns;
    uint64_t delay_ns; /* how long that summary had waited */
};

/* A zeroed one is empty. */
struct runs {
    struct run_generation {
        ARRAY(struct run_record) records;
        struct map places;
    } young, old;
    uint64_t resumed_ns; /* when the viewer last came back from a suspension; the caller sets it */
};

void runs_note_recorded(struct runs *runs, const struct summary *summary, size_t source);

/* False if this summary, or a later one, has come already. Otherwise moves `arrived_ns` back by the
 * time that it waited while the viewer was suspended. No wall clock has a part in that. */
bool runs_note_live(struct runs *runs, const struct summary *summary, size_t source,
                    uint64_t *arrived_ns);

/* By process id. NULL if it is forgotten. */
const struct run_record *runs_find(const struct runs *runs, uint64_t id);
void runs_free(struct runs *runs);
