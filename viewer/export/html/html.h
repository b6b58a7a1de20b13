/* The parts of the HTML report, and the one way in which users' text gets into it. */
#pragma once

#include "viewer/export/report.h"

/* Adds a user's string, printable and escaped for an element or a quoted attribute. */
void html_add_name(struct text *out, const char *name);

/* The same for a text that is already printable, which it leaves empty. */
void html_move_text(struct text *out, struct text *printable);

/* Moves a part of the text report into an element of this class, unless it is empty. */
void html_move_lines(struct text *out, const char *class, struct text *printable);

/* All that comes before the first process, and after the last. */
extern const char html_head[], html_foot[];

void html_write_findings(const struct report_entry *entry, struct text *out);
void html_write_tree(const struct report_entry *entry, struct text *out);
void html_write_flame(const struct report_entry *entry, struct text *out);
void html_write_slow_frames(const struct report_entry *entry, struct text *out);

/* Adds the id of a slow frame's element. */
void html_add_frame_id(struct text *out, const struct summary *summary,
                       const struct summary_slow_frame *frame);
