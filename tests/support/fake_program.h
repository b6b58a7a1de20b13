/* Makes the summaries of an imaginary program, window by window, for tests and benchmarks. */
#pragma once

#include "protocol/codec.h"

struct fake_program;

/* Its host is "testhost", its run id comes from name and pid, and it starts at FAKE_START_MS. */
#define FAKE_START_MS 1700000000000ULL
struct fake_program *fake_start(const char *name, uint32_t pid);
void fake_free(struct fake_program *program);

/* Its one summary. Set labels, stacks, tags, slow frames and gauges here directly; they stay. */
struct summary *fake_summary(struct fake_program *program);

/* These find or add. */
uint32_t fake_path(struct fake_program *program, const char *path);
uint32_t fake_thread(struct fake_program *program, const char *name);

/* Adds `count` calls to the window being filled, each `duration_ms` long with `self_ms` its own.
 * `chain` gives the open scopes as whole paths, outermost first: "/Step>/Step/Solve". A path
 * that ends in '~' is entered as an idle scope, and one that ends in '!' as a request. */
void fake_calls(struct fake_program *program, const char *thread, const char *chain, uint64_t count,
                double duration_ms, double self_ms);

/* Adds time for which requests were suspended in a chain's last scope, and returns its context. */
struct summary_context *fake_suspended(struct fake_program *program, const char *thread,
                                       const char *chain, double ms);

/* The calls that follow are made by the fibers of this loop. */
void fake_fibers(struct fake_program *program, const char *loop);

/* Adds `ms` of samples to the window being filled, in the self time of a chain of scopes, or with
 * an empty chain in no scope. `functions` is outermost first: "step>solve>dot". */
void fake_samples(struct fake_program *program, const char *thread, const char *chain,
                  const char *functions, double ms);

/* Adds `count` equal frames to the window being filled. */
void fake_frames(struct fake_program *program, const char *thread, uint64_t count, double length_ms,
                 double work_ms);

/* The same, with the distribution of their lengths, which the first release did not send. */
void fake_frames_with_lengths(struct fake_program *program, const char *thread, uint64_t count,
                              double length_ms, double work_ms);

/* Adds `count` equal requests to the thread "requests", spread over the whole window. */
void fake_requests(struct fake_program *program, uint64_t count, double latency_ms, double work_ms);

/* Ends the window, 0.5 s after the last, and returns the summary as JSON, valid until the next
 * fake_ call. Until then, fake_summary has this window as its recent one. */
const char *fake_publish(struct fake_program *program);
