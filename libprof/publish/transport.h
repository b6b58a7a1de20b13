/* Who the summaries go to, and how long to wait for them. The socket only ever connects, and exists
 * only while there is someone to connect to. All of this is for the publisher's thread. */
#pragma once

#include "protocol/containers/text.h"

struct patience {
    unsigned ms;  /* for each wait */
    bool last;    /* no summary follows this one */
    bool exiting; /* so a viewer that is suspended is not waited for */
};

void transport_start(void);

/* Connects to those who have come, lets go of those who have left, and says if anyone listens. */
bool transport_refresh(struct patience patience);

/* Whether anyone listens who did not at the last call. */
bool transport_has_newcomer(void);

/* Whether a local viewer that is alive has asked this run for call stacks. */
bool transport_wants_samples(const char *run);

/* The last message is waited for until it has been received. */
void transport_send(const struct text *message, struct patience patience);

/* Between ticks: goes on connecting and writing for a moment. True if there is more of that to do.
 */
bool transport_work(void);

/* With `wait`, it also waits for a name server, so that no thread of ours is left. */
void transport_stop(bool wait);
