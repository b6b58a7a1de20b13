/* Collecting as fast as it can, on the real clock, while threads serve requests, mark frames, start
 * and end: no call is lost or counted twice, nothing goes backwards, and no time is invented. */
#include "libprof/base/symbol.h"
#include "libprof/collect/collector.h"
#include "protocol/figures.h"
#include "tests/support/unit.h"

#include <prof.h>
#include <pthread.h>
#include <unistd.h>

enum {
    WORKERS = 3,
    GENERATIONS = 20,
    FRAMES = 2000,
    CALLS = 20,
};

static int running;

static void *run_frames(void *marks)
{
    pthread_setname_np(pthread_self(), "busy");
    for (int frame = 0; frame < FRAMES; frame++) {
        if (marks && frame >= FRAMES / 2)
            prof_frame();
        prof_tag("half", frame % 2 ? "odd" : "even");
        PROF_REQUEST("/Outer");
        prof_note("frame %d", frame);
        if (frame == FRAMES - 100)
            usleep(3000); /* a slow one, for the collector to examine */
        for (int call = 0; call < CALLS; call++) {
            PROF_SCOPE("Inner");
        }
    }
    return NULL;
}

static void *run_generations(void *marks)
{
    for (int generation = 0; generation < GENERATIONS; generation++) {
        pthread_t thread;
        pthread_create(&thread, NULL, run_frames, marks);
        pthread_join(thread, NULL);
    }
    __atomic_sub_fetch(&running, 1, __ATOMIC_RELEASE);
    return NULL;
}

static const struct row *row_named(const struct figures *figures, const char *name)
{
    static const struct row none;
    ARRAY_FOR_EACH (row, &figures->rows)
        if (strcmp(row->name, name) == 0)
            return row;
    return &none;
}

static void collecting_loses_and_invents_nothing(void **state)
{
    (void)state;
    setenv("PROF_DIR", "/nonexistent", true);
    prof_enable(true);
    pthread_t threads[WORKERS];
    running = WORKERS;
    for (int i = 0; i < WORKERS; i++)
        pthread_create(&threads[i], NULL, run_generations, i ? NULL : threads);

    struct figures figures = {0};
    double count = 0, total_ms = 0;
    for (bool last = false; !last;) {
        last = !__atomic_load_n(&running, __ATOMIC_ACQUIRE);
        struct summary *summary = collector_summarize(USE_STREAM);
        assert_true(summary && figures_compute(&figures, summary, FIGURES_DEFAULT));
        const struct row *inner = row_named(&figures, "Inner");
        assert_near(inner->in[SPAN_RUN].count, count += inner->in[SPAN_RECENT].count, 0);
        assert_near(inner->in[SPAN_RUN].total_ms, total_ms += inner->in[SPAN_RECENT].total_ms,
                    1e-3);
        if (last) {
            struct histogram durations = {0};
            figures_histogram(&figures, inner, SPAN_RUN, &durations);
            assert_int_equal(durations.total, WORKERS * GENERATIONS * FRAMES * CALLS);
            assert_near(count, durations.total, 0);
            assert_near(total_ms / (inner->in[SPAN_RUN].avg_ms * count), 1, 0.02);
            uint32_t requests = requests_loop(summary);
            assert_near(loop_figures(summary, !requests, SPAN_RUN).frames,
                        GENERATIONS * (FRAMES * 0.5 - 1), 0);
            assert_near(loop_figures(summary, requests, SPAN_RUN).frames,
                        WORKERS * GENERATIONS * FRAMES, 0);
            assert_int_equal(summary->losses[LOSS_CALLS] + summary->losses[LOSS_UNBALANCED], 0);
        }
        summary_free(summary);
    }
    for (int i = 0; i < WORKERS; i++)
        pthread_join(threads[i], NULL);
    figures_free(&figures);
}

static void *run_once(void *unused)
{
    pthread_setname_np(pthread_self(), "brief");
    PROF_SCOPE("/Once");
    return unused;
}

static void *run_one_after_another(void *unused)
{
    for (int i = 0; i < 1000; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, run_once, NULL);
        pthread_join(thread, NULL);
    }
    __atomic_store_n(&running, 0, __ATOMIC_RELEASE);
    return unused;
}

/* Those that end while the collector is busy are read together, later. */
static void threads_that_never_overlap_count_as_one(void **state)
{
    (void)state;
    pthread_t starter;
    running = 1;
    pthread_create(&starter, NULL, run_one_after_another, NULL);
    while (__atomic_load_n(&running, __ATOMIC_ACQUIRE))
        summary_free(collector_summarize(USE_STREAM));
    pthread_join(starter, NULL);
    struct summary *summary = collector_summarize(USE_STREAM);
    uint32_t members = 0;
    ARRAY_FOR_EACH (thread, &summary->threads)
        members += strcmp(thread->name, "brief") == 0 ? thread->members : 0;
    assert_int_equal(members, 1);
    summary_free(summary);
}

enum {
    LIVES = 3000,
};

/* Now and then one is slow, or leaves the counters that it shares. */
static void *serve_once(void *number)
{
    PROF_REQUEST("/Shared");
    prof_note("%p", number);
    if ((uintptr_t)number % 500 == 100)
        usleep(3000);
    if ((uintptr_t)number == LIVES - 200) {
        prof_fiber_enter(&number);
        prof_fiber_leave();
    }
    PROF_SCOPE("Step");
    return NULL;
}

static void *start_handlers(void *unused)
{
    for (uintptr_t i = 0; i < LIVES; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, serve_once, (void *)i);
        pthread_join(thread, NULL);
    }
    __atomic_sub_fetch(&running, 1, __ATOMIC_RELEASE);
    return unused;
}

static void brief_threads_that_share_counters_lose_no_call(void **state)
{
    (void)state;
    pthread_t threads[WORKERS];
    running = WORKERS;
    for (int i = 0; i < WORKERS; i++)
        pthread_create(&threads[i], NULL, start_handlers, NULL);
    while (__atomic_load_n(&running, __ATOMIC_ACQUIRE))
        summary_free(collector_summarize(USE_STREAM));
    for (int i = 0; i < WORKERS; i++)
        pthread_join(threads[i], NULL);
    struct summary *summary = collector_summarize(USE_STREAM);
    struct figures figures = {0};
    assert_true(figures_compute(&figures, summary, FIGURES_DEFAULT));
    assert_near(row_named(&figures, "Shared")->in->count, WORKERS * LIVES, 0);
    assert_near(row_named(&figures, "Step")->in->count, WORKERS * LIVES, 0);
    assert_int_equal(summary->losses[LOSS_CALLS] + summary->losses[LOSS_UNBALANCED], 0);
    figures_free(&figures);
    summary_free(summary);
}

enum {
    ROOMS = 12,
    TICKS = 3000,
};

static struct room {
    bool taken;
    int ticks;
} rooms[ROOMS];

static __attribute__((noinline)) void tick(struct room *room)
{
    prof_fiber_enter(room);
    prof_unwind(0);
    prof_frame();
    prof_tag("half", room->ticks % 2 ? "odd" : "even");
    prof_note("tick %d", room->ticks);
    PROF_BEGIN("/Tick");
    if (room->ticks == TICKS - 100)
        usleep(3000);
    PROF_END();
    prof_begin_idle(prof_lookup("/Sleep"));
    prof_fiber_leave();
}

/* Each seems to hand over to the next as it ends, on whichever thread that is. */
static __attribute__((noinline)) void serve(const char *fiber)
{
    prof_fiber_enter(fiber);
    prof_frame();
    for (int turn = 0; turn < 2; turn++) {
        prof_note("turn %d", turn);
        PROF_SCOPE("/Await");
        prof_fiber_leave();
        prof_fiber_enter(fiber);
    }
    prof_fiber_leave();
}

static void *run_rooms(void *unused)
{
    static __thread char fibers[50];
    for (int done = 0, served = 0; done < ROOMS;) {
        done = 0;
        for (struct room *room = rooms; room < rooms + ROOMS; room++) {
            if (__atomic_exchange_n(&room->taken, true, __ATOMIC_ACQUIRE))
                continue;
            done += room->ticks == TICKS;
            if (room->ticks < TICKS) {
                room->ticks++;
                tick(room);
                serve(&fibers[served++ % sizeof fibers]);
            }
            __atomic_store_n(&room->taken, false, __ATOMIC_RELEASE);
        }
    }
    __atomic_sub_fetch(&running, 1, __ATOMIC_RELEASE);
    return unused;
}

static void fibers_that_mark_side_by_side_lose_no_frame(void **state)
{
    (void)state;
    pthread_t threads[WORKERS];
    running = WORKERS;
    for (struct room *room = rooms; room < rooms + ROOMS; room++) {
        room->ticks++;
        tick(room);
    }
    for (int i = 0; i < WORKERS; i++)
        pthread_create(&threads[i], NULL, run_rooms, NULL);
    while (__atomic_load_n(&running, __ATOMIC_ACQUIRE))
        summary_free(collector_summarize(USE_STREAM));
    for (int i = 0; i < WORKERS; i++)
        pthread_join(threads[i], NULL);
    struct summary *summary = collector_summarize(USE_STREAM);
    const struct summary_thread *of_rooms = NULL;
    ARRAY_FOR_EACH (context, &summary->contexts)
        if (context->loop && strcmp(summary->paths.items[context->path].name, "Tick") == 0)
            of_rooms = &summary->threads.items[context->loop - 1];
    assert_non_null(of_rooms);
    assert_int_equal(of_rooms->members, ROOMS);
    assert_int_equal(of_rooms->frames[SPAN_RUN].work.count, ROOMS * (TICKS - 1));
    summary_free(summary);
}

static pthread_barrier_t together;

static void *add_the_same_names(void *unused)
{
    for (int i = 0; i < 4000; i++) {
        char name[32];
        snprintf(name, sizeof name, "raced %d", i);
        if (i % 8 == 0)
            pthread_barrier_wait(&together);
        symbol_intern(SYMBOL_FILE, NULL, 0, name);
    }
    return unused;
}

/* Tag keys, gauges and paths are all limited by these indexes. */
static void threads_that_race_to_one_name_use_one_index(void **state)
{
    (void)state;
    uint32_t before = symbol_intern(SYMBOL_FILE, NULL, 0, "before")->index;
    pthread_t threads[8];
    pthread_barrier_init(&together, NULL, COUNT_OF(threads));
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_create(&threads[i], NULL, add_the_same_names, NULL);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(symbol_intern(SYMBOL_FILE, NULL, 0, "after")->index, before + 4001);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(collecting_loses_and_invents_nothing),
        cmocka_unit_test(threads_that_never_overlap_count_as_one),
        cmocka_unit_test(brief_threads_that_share_counters_lose_no_call),
        cmocka_unit_test(fibers_that_mark_side_by_side_lose_no_frame),
        cmocka_unit_test(threads_that_race_to_one_name_use_one_index),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
