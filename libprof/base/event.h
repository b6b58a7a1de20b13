/* A futex event: waiting and waking with no lock and no descriptor, so that it survives a fork at
 * any moment. */
#pragma once

#include <stdint.h>

#define EVENT_FOREVER UINT64_MAX

/* Call event_count, then test the condition, then wait with that count. */
struct event {
    uint32_t count;
};

/* There is a slow frame to examine, or a request to stop. */
extern struct event publisher_event;

/* Whoever reads a count also sees all that was written before that signal. */
uint32_t event_count(const struct event *event);
void event_signal(struct event *event);

/* Returns once there has been a signal since `count`, or at the monotonic deadline, or sooner. */
void event_wait(struct event *event, uint32_t count, uint64_t deadline_ns);

/* Not by nanosleep, which `profview run` would measure, and which is a cancellation point. */
void event_sleep(uint64_t ns);
