/* How a viewer asks for call stacks to be sampled. Its request is one line that names all the runs
 * that it wants, and goes the other way than summaries: through ssh and a relay, to the socket
 * helper. It lapses unless it is repeated, since the far end of a broken link sees no hang-up. */
#pragma once

#include "protocol/containers/text.h"

enum {
    SAMPLE_REQUEST_MAX_RUNS = 64,
    SAMPLE_REQUEST_REPEAT_MS = 1000,
    SAMPLE_REQUEST_LAPSE_MS = 5000,
};

/* Whether a run's id may be part of a request, and of a file's name. */
bool sample_request_allows(const char *run);

/* `runs` has a space after each id. A request that cannot be sent at once is dropped. */
void sample_request_send(int socket, const char *runs);

/* A zeroed one is ready for use. */
struct sample_request_reader {
    struct text input, runs;
    bool skipping; /* the rest of a line that is too long */
    bool ended;
};

/* Reads once, without waiting. Returns the runs of the latest request, valid until the next call;
 * NULL if none has come. Anything else is ignored. */
const char *sample_request_read(struct sample_request_reader *reader, int descriptor);
void sample_request_reader_free(struct sample_request_reader *reader);
