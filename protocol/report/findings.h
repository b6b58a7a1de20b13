/* The parts of the text report that follow the tree, and the phrases that they share. */
#pragma once

#include "protocol/report/table.h"

/* Whichever exist of open scopes, slow frames, situations, gauges and losses. */
void findings_write(const struct summary *summary, const struct text_report *report,
                    struct text *out);

void findings_write_stacks(const struct summary *summary, const struct text_report *report,
                           bool only_stuck, struct text *out);
void findings_write_slow_frames(const struct summary *summary, const struct text_report *report,
                                struct text *out);
void findings_write_situations(const struct summary *summary, struct text *out);
void findings_write_gauges(const struct summary *summary, struct text *out);
void findings_write_losses(const struct summary *summary, struct text *out);

/* A line on the frame, and then indented ones on its scopes, functions, notes and gauges. */
void findings_write_slow_frame(const struct summary *summary, const struct text_report *report,
                               const struct summary_slow_frame *frame, struct text *out);

/* The kept slow frames, the worst first, but none that repeats a request. False when memory runs
 * out. */
typedef ARRAY(const struct summary_slow_frame *) slow_frame_list;
bool findings_sort_slow_frames(const struct summary *summary, slow_frame_list *worst);

/* "frames", "requests" or "frames and requests". */
const char *findings_slow_kinds(const struct summary *summary);

void findings_write_time(const struct summary *summary, const struct text_report *report,
                         uint64_t uptime_ns, struct text *out);
void findings_write_ns(const char *before, uint64_t ns, struct text *out);
void findings_write_path(const struct summary *summary, uint32_t path, struct text *out);
void findings_write_gauge(const char *before, double value, struct text *out);
