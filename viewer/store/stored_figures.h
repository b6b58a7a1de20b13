/* The figures in the tables of schema.c. A row here writes and reads its column.
 * New figures go into new tables: see migrations.c. */
#pragma once

/* clang-format off */

/* In `runs`, of the headline loop. FIGURE(column, member of struct loop_figures, and how `history`
 * lists it: title, unit, whether a narrow terminal does without it) */
#define RUN_FIGURES(FIGURE)                                \
    FIGURE(frames, frames, NULL, COUNT, false)             \
    FIGURE(fps, fps, NULL, FPS, false)                     \
    FIGURE(uncapped_fps, uncapped_fps, NULL, FPS, false)   \
    FIGURE(work_ms, work_ms, "work", MS, false)         \
    FIGURE(p99_work_ms, p99_ms, NULL, MS, false)           \
    FIGURE(worst_work_ms, worst_ms, NULL, MS, false)

/* In `scope_totals`. FIGURE(column, member of struct row_figures) */
#define TOTAL_FIGURES(FIGURE)            \
    FIGURE(count, count)                 \
    FIGURE(total_ms, total_ms)           \
    FIGURE(self_ms, self_ms)             \
    FIGURE(share_percent, share_percent) \
    FIGURE(frame_ms, frame_ms)           \
    FIGURE(half_cut_fps, half_cut_fps)   \
    FIGURE(avg_ms, avg_ms)               \
    FIGURE(min_ms, min_ms)               \
    FIGURE(max_ms, max_ms)               \
    FIGURE(p50_ms, p50_ms)               \
    FIGURE(p95_ms, p95_ms)               \
    FIGURE(p99_ms, p99_ms)

/* In `counters`, at every reading. FIGURE(column, member of struct row_figures, factor) */
#define COUNTER_FIGURES(FIGURE)     \
    FIGURE(count, count, 1)         \
    FIGURE(total_ns, total_ms, 1e6) \
    FIGURE(self_ns, self_ms, 1e6)   \
    FIGURE(call_ns, calls_ms, 1e6)

/* clang-format on */

/* What a row adds to a statement. */
#define FIGURE_COLUMN(column, ...) ", " #column
#define FIGURE_PARAMETER(...) ", ?"
#define FIGURE_ASSIGNMENT(column, ...) ", " #column " = ?"
