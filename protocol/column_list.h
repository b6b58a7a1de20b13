/* The figures of a row, in the order of the reports. Each makes a member of struct row_figures,
 * which figures.c computes, and a column to draw, sort by and report.
 *
 * COLUMN(ID, member and key, word, title, unit, width, ...): see struct column for the rest. */
/* clang-format off */
COLUMN(COUNT, count, "count", "count", COUNT, 7,
       .text = 1, .place = 80, .rank = 8, .frameless = COLUMN_END)
COLUMN(TOTAL, total_ms, "total", "total", MS, 8,
       .text = 3, .place = 90, .rank = 7, .frameless = COLUMN_END)
COLUMN(SELF, self_ms, "self", "self", MS, 8, .text = 4)
COLUMN(SHARE, share_percent, "share", "share", PERCENT, 6,
       .text = TEXT_ALWAYS, .place = 40, .rank = 1)
COLUMN(ROOT_SHARE, root_percent, "root", "of all", PERCENT, 6)
COLUMN(SELF_SHARE, self_root_percent, "self-share", "self %", PERCENT, 6)
COLUMN(AVG, avg_ms, "avg", "avg", MS, 8,
       .per_call = true, .text = TEXT_ALWAYS, .place = 100, .rank = 9, .frameless_rank = 6)
COLUMN(MIN, min_ms, "min", "min", MS, 8, .per_call = true, .place = 120, .rank = 17)
COLUMN(MAX, max_ms, "max", "max", MS, 8,
       .per_call = true, .text = 2, .place = 160, .rank = 5, .frameless_rank = 7)
COLUMN(P50, p50_ms, "p50", "p50", ROUGH_MS, 8, .per_call = true, .place = 130, .rank = 14)
COLUMN(P95, p95_ms, "p95", "p95", ROUGH_MS, 8, .per_call = true, .place = 140, .rank = 16)
COLUMN(P99, p99_ms, "p99", "p99", ROUGH_MS, 8, .per_call = true, .place = 150, .rank = 13)
COLUMN(FRAME, frame_ms, "frame", "per frame", MS, 9,
       .text = TEXT_ALWAYS, .place = 10, .rank = 1, .frameless = COLUMN_TOTAL)
COLUMN(FRAME_SELF, frame_self_ms, "frame-self", "self", MS, 7,
       .place = 30, .rank = 3, .frameless = COLUMN_SELF)
COLUMN(FRAME_CALLS, frame_calls, "calls", "calls", COUNT, 7,
       .place = 70, .rank = 6, .frameless = COLUMN_COUNT, .frameless_rank = 4)
COLUMN(SAVED, saved_ms, "saved", "saves", MS, 8, .place = 180, .rank = 15, .frameless = COLUMN_END)
COLUMN(SPEEDUP, speedup, "speedup", "speed-up", FACTOR, 11, .high = COLUMN_SPEEDUP_HIGH)
COLUMN(SPEEDUP_HIGH, speedup_high, "speedup-high", "at most", FACTOR, 7)
COLUMN(HALF_CUT, half_cut_fps, "half-cut", "half-cut", FPS, 11, .high = COLUMN_HALF_CUT_HIGH,
       .text = TEXT_ALWAYS, .place = 170, .rank = 2, .frameless = COLUMN_SPEEDUP)
COLUMN(HALF_CUT_HIGH, half_cut_fps_high, "half-cut-high", "at most", FPS, 7)
COLUMN(WORK_SHARE, work_percent, "work", "of work", PERCENT, 7)
COLUMN(SPEEDUP_BEST, speedup_best, "speedup-best", "likely", FACTOR, 7)
COLUMN(HALF_CUT_BEST, half_cut_fps_best, "half-cut-best", "likely", FPS, 7)
COLUMN(WORK_SHARE_BEST, work_percent_best, "work-best", "likely", PERCENT, 6)
COLUMN(CALL_RATE, calls_per_second, "rate", "calls/s", COUNT, 8, .place = 95, .rank = 18)
COLUMN(SUSPENDED, suspended_ms, "suspended", "suspended", MS, 9,
       .per_call = true, .text = TEXT_ALWAYS, .place = 105, .rank = 6)
/* clang-format on */
