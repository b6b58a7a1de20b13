/* The figures' definitions in their most naive form. */
#include "tests/library/oracle.h"

#include "tests/library/fake_machine.h"

#define UNSCOPED "/" UNSCOPED_NAME

struct open {
    int site;
    const char *name;
    char path[ORACLE_PATH_SIZE];
    bool idle, request;
    uint64_t start;
    uint64_t ran, worked; /* the time for which it has been on a thread; and of that, not idle */
};

struct stack {
    int depth;
    struct open open[ORACLE_MAX_DEPTH];
};

/* A time in which a thread's stack does not change. */
struct stretch {
    int thread;
    uint64_t start, end;
    struct stack stack;
};

struct call {
    int thread;
    struct open scope;
    uint64_t end;
};

/* What ended after `from` and by `to`. */
struct period {
    uint64_t from, to;
};

static struct thread {
    const char *name;
    bool started;
    struct stack stack;
    struct stack *fiber; /* where the scopes above `own_depth` go when it is suspended */
    int own_depth;
    size_t calls_at_switch; /* how many had ended by its latest, on any thread */
    ARRAY(uint64_t) marks;
} threads[ORACLE_THREADS];

static struct stack fibers[ORACLE_FIBERS];

static uint64_t now = 1, window_start;
static ARRAY(struct stretch) stretches;
static ARRAY(struct call) calls;
static ARRAY(uint64_t) window_ends;

void oracle_name_thread(int thread, const char *name)
{
    threads[thread].name = name;
}

void oracle_pass(uint64_t ns)
{
    for (int thread = 0; thread < ORACLE_THREADS; thread++) {
        struct stack *stack = &threads[thread].stack;
        if (threads[thread].started)
            *pushed(&stretches) = (struct stretch){thread, now, now + ns, *stack};
        for (int i = 0; i < stack->depth; i++) {
            stack->open[i].ran += ns;
            stack->open[i].worked += stack->open[stack->depth - 1].idle ? 0 : ns;
        }
    }
    now += ns;
}

/* Its path goes by what is open below it. */
static void push(struct stack *stack, struct open open)
{
    const char *name = open.name;
    const char *under = *name != '/' && stack->depth ? stack->open[stack->depth - 1].path : "";
    assert_true(snprintf(open.path, sizeof open.path, "%s/%s", under, name + (*name == '/')) <
                ORACLE_PATH_SIZE);
    for (int i = 0; i < stack->depth; i++)
        if (stack->open[i].site == open.site)
            memcpy(open.path, stack->open[i].path, sizeof open.path);
    stack->open[stack->depth++] = open;
}

void oracle_begin(int thread, int site, const char *name, enum oracle_kind kind)
{
    struct stack *stack = &threads[thread].stack;
    struct open open = {.site = site,
                        .name = name,
                        .idle = kind == ORACLE_IDLE,
                        .request = kind == ORACLE_REQUEST,
                        .start = now};
    for (int i = 0; i < stack->depth; i++)
        open.request &= !stack->open[i].request;
    push(stack, open);
    threads[thread].started = true;
}

void oracle_switch(int thread, int fiber)
{
    struct thread *on = &threads[thread];
    if (on->fiber) {
        for (int i = on->own_depth; i < on->stack.depth; i++)
            on->fiber->open[on->fiber->depth++] = on->stack.open[i];
        on->stack.depth = on->own_depth;
    }
    on->calls_at_switch = calls.count;
    on->own_depth = on->stack.depth;
    on->fiber = fiber < 0 ? NULL : &fibers[fiber];
    if (on->fiber) {
        for (int i = 0; i < on->fiber->depth; i++)
            push(&on->stack, on->fiber->open[i]);
        on->fiber->depth = 0;
    }
    on->started = true;
}

void oracle_end(int thread)
{
    struct stack *stack = &threads[thread].stack;
    *pushed(&calls) = (struct call){thread, stack->open[--stack->depth], now};
}

void oracle_frame(int thread)
{
    *pushed(&threads[thread].marks) = now;
    threads[thread].started = true;
}

static bool within(struct period period, uint64_t end)
{
    return end > period.from && end <= period.to;
}

static struct period period_of(enum span span)
{
    return (struct period){span == SPAN_RUN ? 0 : window_start, now};
}

/* From the start of the first frame that ended in the span to the end of the last. */
static struct period frames_of(int thread, enum span span, double *count)
{
    struct period period = {0, 0};
    *count = 0;
    for (size_t i = 1; i < threads[thread].marks.count; i++) {
        if (!within(period_of(span), threads[thread].marks.items[i]))
            continue;
        period.from = (*count)++ == 0 ? threads[thread].marks.items[i - 1] : period.from;
        period.to = threads[thread].marks.items[i];
    }
    return period;
}

static bool at_or_under(const char *path, const char *row)
{
    size_t length = strlen(row);
    return strncmp(path, row, length) == 0 && (!path[length] || path[length] == '/');
}

enum measure {
    TOTAL,
    BUSY,                  /* the total, less the time in which the innermost scope is idle */
    BUSY_OUTSIDE_REQUESTS, /* the same, where the row was entered in none */
    SELF,
};

static bool counts_for(const struct stretch *stretch, const char *row, enum measure measure)
{
    const struct stack *stack = &stretch->stack;
    if (!stack->depth)
        return threads[stretch->thread].marks.count && at_or_under(UNSCOPED, row);
    const struct open *innermost = &stack->open[stack->depth - 1];
    if (measure == SELF)
        return strcmp(innermost->path, row) == 0;
    bool inside = false;
    for (int i = 0;
         i < stack->depth && !(measure == BUSY_OUTSIDE_REQUESTS && stack->open[i].request); i++)
        inside |= at_or_under(stack->open[i].path, row);
    return inside && !(measure != TOTAL && innermost->idle);
}

/* The row "" is the root, and the thread -1 is all of them. */
static double time_ms(const char *row, enum measure measure, int thread, struct period period)
{
    uint64_t ns = 0;
    ARRAY_FOR_EACH (stretch, &stretches)
        if ((thread < 0 || stretch->thread == thread) && within(period, stretch->end) &&
            counts_for(stretch, row, measure))
            ns += stretch->end - stretch->start;
    return (double)ns / 1e6;
}

static const char *checked_row;

#define expect(actual, expected, tolerance) compare(#actual, actual, expected, tolerance)
#define EXACT 1e-9
#define ROUGH 0.07

static void compare(const char *figure, double actual, double expected, double tolerance)
{
    expected = isinf(expected) ? NAN : expected;
    if (isnan(expected) ? !isnan(actual) : !(fabs(actual - expected) <= tolerance * expected))
        fail_msg("%s of %s is %.12g, not %.12g", figure, checked_row, actual, expected);
}

static int compare_doubles(const void *left, const void *right)
{
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

static bool ever_entered(const char *row)
{
    ARRAY_FOR_EACH (stretch, &stretches)
        for (int i = 0; i < stretch->stack.depth; i++)
            if (strcmp(stretch->stack.open[i].path, row) == 0)
                return true;
    return false;
}

static void check_calls(const char *row, enum span span, const struct row_figures *got)
{
    ARRAY(double) ms = {0};
    double sum = 0;
    ARRAY_FOR_EACH (call, &calls)
        if (strcmp(call->scope.path, row) == 0 && within(period_of(span), call->end))
            sum += *pushed(&ms) = (double)call->scope.ran / 1e6;
    expect(got->count, ever_entered(row) ? (double)ms.count : NAN, 0);
    if (!ms.count) {
        assert_true(isnan(got->avg_ms) && isnan(got->max_ms) && isnan(got->p99_ms));
        return;
    }
    qsort(ms.items, ms.count, sizeof *ms.items, compare_doubles);
    expect(got->avg_ms, sum / (double)ms.count, EXACT);
    expect(got->min_ms, ms.items[0], span == SPAN_RUN ? EXACT : ROUGH);
    expect(got->max_ms, ms.items[ms.count - 1], span == SPAN_RUN ? EXACT : ROUGH);
    expect(got->p50_ms, ms.items[(ms.count * 50 - 1) / 100], ROUGH);
    expect(got->p95_ms, ms.items[(ms.count * 95 - 1) / 100], ROUGH);
    expect(got->p99_ms, ms.items[(ms.count * 99 - 1) / 100], ROUGH);
    array_free(&ms);
}

/* Of two that begin within 5 ms, the older thread leads. */
static bool begins_before(int thread, int older)
{
    return threads[thread].marks.items[0] + 5 * MS <= threads[older].marks.items[0];
}

/* The loop in which the row spends most time; failing that, the first to mark. -1 without frames.
 * Every loop here has a name of its own. */
static int loop_of(const char *row)
{
    int best = -1;
    double most = 0;
    for (int thread = 0; thread < ORACLE_THREADS; thread++) {
        if (threads[thread].marks.count < 2)
            continue;
        double time = time_ms(row, TOTAL, thread, period_of(SPAN_RUN));
        if (best < 0 || time > most || (time == most && begins_before(thread, best))) {
            best = thread;
            most = time;
        }
    }
    char parent[ORACLE_PATH_SIZE];
    snprintf(parent, sizeof parent, "%.*s", (int)(strrchr(row, '/') - row), row);
    int inherited = *parent && best >= 0 ? loop_of(parent) : best;
    if (inherited == best)
        return best;
    return time_ms(row, TOTAL, inherited, period_of(SPAN_RUN)) >= most / 10 ? inherited : best;
}

/* It, or another without frames that is of its name and so of its group. */
static bool serves(int thread)
{
    ARRAY_FOR_EACH (stretch, &stretches)
        for (int i = 0; threads[thread].name && i < stretch->stack.depth; i++)
            if (stretch->stack.open[i].request && !threads[stretch->thread].marks.count &&
                strcmp(threads[stretch->thread].name, threads[thread].name) == 0)
                return true;
    return false;
}

static uint64_t end_of_window_with(uint64_t time)
{
    ARRAY_FOR_EACH (end, &window_ends)
        if (*end > time)
            return *end;
    return now;
}

/* A thread without frames is counted from the process's first mark: at least up to the last, and
 * at most up to now. For a loop that began later, it need count only from that window's end.
 * Another loop's thread does not count, and one that serves requests need not. */
static double framed_for_loop_ms(const char *row, enum measure measure, int loop, bool most)
{
    struct period marked = {UINT64_MAX, most ? now : 0};
    for (int thread = 0; thread < ORACLE_THREADS; thread++) {
        const uint64_t *marks = threads[thread].marks.items;
        size_t count = threads[thread].marks.count;
        marked.from = count && marks[0] < marked.from ? marks[0] : marked.from;
        marked.to = count > 1 && marks[count - 1] > marked.to ? marks[count - 1] : marked.to;
    }
    if (!most && threads[loop].marks.items[0] > marked.from + 50 * MS)
        marked.from = end_of_window_with(threads[loop].marks.items[1]);
    double sum = 0, frames;
    for (int thread = 0; thread < ORACLE_THREADS; thread++)
        if (thread == loop || (!threads[thread].marks.count && (most || !serves(thread))))
            sum += time_ms(row, measure, thread,
                           thread == loop ? frames_of(thread, SPAN_RUN, &frames) : marked);
    return sum;
}

static void expect_between(double actual, double least, double most)
{
    if (!(actual >= least * (1 - EXACT) && actual <= most * (1 + EXACT)))
        fail_msg("%.12g for %s is not from %.12g to %.12g", actual, checked_row, least, most);
}

/* A call's may count as late as its thread's next switch. */
static void check_suspended(const char *row, const struct row_figures *got)
{
    double least = 0, most = 0;
    ARRAY_FOR_EACH (call, &calls) {
        if (strcmp(call->scope.path, row) != 0)
            continue;
        double ms = (double)(call->end - call->scope.start - call->scope.ran) / 1e6 / got->count;
        least += (size_t)(call - calls.items) < threads[call->thread].calls_at_switch ? ms : 0;
        most += ms;
    }
    expect_between(isnan(got->suspended_ms) ? 0 : got->suspended_ms, least, most);
}

/* A request is part of a frame only in the headline loop. */
static bool is_served_in_later_loop(const char *row)
{
    char top[ORACLE_PATH_SIZE];
    snprintf(top, sizeof top, "%.*s", (int)strcspn(row + 1, "/") + 1, row);
    int first = loop_of("/no such row");
    ARRAY_FOR_EACH (stretch, &stretches) {
        bool in_request = false;
        for (int i = 0; i < stretch->stack.depth; i++) {
            in_request |= stretch->stack.open[i].request;
            if (in_request && at_or_under(stretch->stack.open[i].path, top) &&
                stretch->thread != first && threads[stretch->thread].marks.count)
                return true;
        }
    }
    return false;
}

/* The choice is not worked out here for such a row, but its figures in the chosen loop are. */
static int loop_to_check(const char *row, const struct summary_thread *chosen)
{
    for (int thread = 0; chosen && thread < ORACLE_THREADS; thread++)
        if (threads[thread].marks.count && strcmp(threads[thread].name, chosen->name) == 0 &&
            is_served_in_later_loop(row))
            return thread;
    return loop_of(row);
}

static void check_gain(const char *row, enum span span, const struct row_figures *got, int loop)
{
    if (loop < 0) {
        double all =
            time_ms("", BUSY, -1, period_of(span)) - time_ms(UNSCOPED, BUSY, -1, period_of(span));
        double own = strcmp(row, UNSCOPED) == 0 ? 0 : time_ms(row, BUSY, -1, period_of(span));
        expect(got->speedup, own > 0 ? all / (all - own / 2) : NAN, EXACT);
        expect(got->half_cut_fps, NAN, 0);
        return;
    }
    double frames;
    struct period framed = frames_of(loop, span, &frames);
    double work = time_ms("", BUSY, loop, framed) / frames,
           t = time_ms(row, BUSY, loop, framed) / frames;
    double outside = time_ms(row, BUSY_OUTSIDE_REQUESTS, loop, framed) / frames;
    if (outside < t && loop != loop_of("/no such row"))
        expect_between(got->half_cut_fps, 1000 / (work - outside / 2), 1000 / (work - t / 2));
    else if (t > 0 || !isnan(got->half_cut_fps))
        expect(got->half_cut_fps, 1000 / (work - t + t / 2), EXACT);
    if (span == SPAN_RECENT)
        return;
    expect_between(got->frame_ms, framed_for_loop_ms(row, TOTAL, loop, false) / frames,
                   framed_for_loop_ms(row, TOTAL, loop, true) / frames);
    double least = fmin(framed_for_loop_ms(row, BUSY, loop, false) / frames, work);
    double most = fmin(framed_for_loop_ms(row, BUSY, loop, true) / frames, work);
    if (most == 0)
        expect(got->half_cut_fps, NAN, 0);
    if (least > 0)
        expect_between(got->half_cut_fps_high, 1000 / (work - least / 2), 1000 / (work - most / 2));
}

static bool has_served(void)
{
    ARRAY_FOR_EACH (call, &calls)
        if (call->scope.request)
            return true;
    return false;
}

static void check_row(const char *row, enum span span, const struct row_figures *got,
                      const struct summary_thread *loop)
{
    char parent[ORACLE_PATH_SIZE];
    snprintf(parent, sizeof parent, "%.*s", (int)(strrchr(row, '/') - row), row);
    struct period period = period_of(span);
    double total = time_ms(row, TOTAL, -1, period);
    checked_row = row;
    expect(got->total_ms, total, EXACT);
    expect(got->self_ms, time_ms(row, SELF, -1, period), EXACT);
    expect(got->share_percent, 100 * total / time_ms(parent, TOTAL, -1, period), EXACT);
    expect(got->root_percent, 100 * total / time_ms("", TOTAL, -1, period), EXACT);
    check_calls(row, span, got);
    if (span == SPAN_RUN)
        check_suspended(row, got);
    if (!loop || !loop->requests)
        check_gain(row, span, got, loop_to_check(row, loop));
}

static void check_loop(const struct summary *summary, int thread, enum span span)
{
    uint32_t index = 0;
    while (!summary->threads.items[index].marks_frames ||
           strcmp(summary->threads.items[index].name, threads[thread].name) != 0)
        assert_in_range(++index, 0, summary->threads.count - 1);
    struct loop_figures got = loop_figures(summary, index, span);
    double frames;
    struct period framed = frames_of(thread, span, &frames);
    checked_row = threads[thread].name;
    expect(got.frames, frames, 0);
    expect(got.fps, 1e9 * frames / (double)(framed.to - framed.from), EXACT);
    expect(got.uncapped_fps, 1000 * frames / time_ms("", BUSY, thread, framed), EXACT);
    if (span == SPAN_RUN && thread == loop_of("/no such row") && !has_served())
        assert_int_equal(headline_loop(summary), index);
}

static void check_requests(const struct summary *summary, enum span span)
{
    double count = 0, length = 0, work = 0, longest = 0;
    ARRAY_FOR_EACH (call, &calls) {
        if (!call->scope.request || !within(period_of(span), call->end))
            continue;
        count++;
        length += (double)(call->end - call->scope.start) / 1e6;
        longest = fmax(longest, (double)(call->end - call->scope.start) / 1e6);
        work += (double)call->scope.worked / 1e6;
    }
    struct loop_figures got = loop_figures(summary, requests_loop(summary), span);
    checked_row = "the requests";
    expect(got.frames, count, 0);
    expect(got.frame_ms, length / count, EXACT);
    expect(got.work_ms, work / count, EXACT);
    expect(got.frame_max_ms, count ? longest : NAN, span == SPAN_RUN ? EXACT : ROUGH);
}

void oracle_check(const struct figures *figures)
{
    struct text path = {0};
    ARRAY_FOR_EACH (row, &figures->rows) {
        text_truncate(&path, 0);
        summary_path_write(figures->summary, row->path, &path);
        for (enum span span = SPAN_RUN; span < SPAN_COUNT; span++)
            check_row(text_string(&path), span, &row->in[span],
                      row->loop == NO_INDEX ? NULL : &figures->summary->threads.items[row->loop]);
    }
    text_free(&path);
    ARRAY_FOR_EACH (call, &calls)
        machine_row(figures, call->scope.path);
    for (int thread = 0; thread < ORACLE_THREADS; thread++)
        for (enum span span = SPAN_RUN; span < SPAN_COUNT && threads[thread].marks.count; span++)
            check_loop(figures->summary, thread, span);
    for (enum span span = SPAN_RUN; span < SPAN_COUNT; span++)
        check_requests(figures->summary, span);
    *pushed(&window_ends) = window_start = now;
}
