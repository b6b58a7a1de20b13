/* What is said of one slow frame, on whichever page. */
#pragma once

#include "viewer/model/live/process_view.h"
#include "viewer/tui/line.h"

struct label slow_frame_clock(const struct summary *summary,
                              const struct summary_slow_frame *frame);
struct label slow_frame_ago(const struct process_view *process,
                            const struct summary_slow_frame *frame);
struct label slow_frame_tags(const struct summary *summary, const struct summary_slow_frame *frame);
struct label slow_frame_cause_label(const struct summary *summary,
                                    const struct summary_slow_frame *frame, int width);

/* The process's notable one, in a line. */
void slow_frame_headline(const struct process_view *process, struct line *line);

/* When it was, how slow, and why. */
void slow_frame_paint_title(const struct summary *summary, const struct summary_slow_frame *frame,
                            bool names_process, struct canvas *canvas);

/* About how many lines its brief findings take, beside their titles. */
int slow_frame_brief_lines(const struct summary_slow_frame *frame);

/* Its notes, where its time went, the gauges and its functions. With `brief`, the notes take one
 * line, and so do the functions. */
void slow_frame_paint_findings(const struct summary *summary,
                               const struct summary_slow_frame *frame, bool brief,
                               struct canvas *canvas);
