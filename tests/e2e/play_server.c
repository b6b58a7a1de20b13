/* Prints a recording of an imaginary server with an event loop. Arguments act in their order, as
 * those of play_game do. Each turn reads, runs `depth` commands and writes; a timer runs beside. */
#include "tests/support/fake_program.h"
#include "tests/support/noise.h"
#include "viewer/base/or_die.h"

#include <err.h>
#include <stdio.h>

#define MS UINT64_C(1000000)

static struct settings {
    double rate, depth, sorts; /* requests a second; commands a turn; the part that are SORT */
    double get, find, write;   /* milliseconds: GET's own, a look-up in any command, one write */
    double lock;               /* and the wait for a lock in any command, if there is one */
    double slow, preempted;    /* such requests in each window */
    double sampled;            /* unless 0, GET is sampled, and this part of it is in `hash` */
    double parent;             /* the pid that forked it */
} settings = {.rate = 4000, .depth = 1, .sorts = 0.01, .get = 0.004, .find = 0.002, .write = 0.02};

#define SETTING(name)         \
    {                         \
#name, &settings.name \
    }
static const struct {
    const char *key;
    double *value;
} keys[] = {SETTING(rate),   SETTING(depth),   SETTING(sorts), SETTING(get),
            SETTING(find),   SETTING(write),   SETTING(slow),  SETTING(preempted),
            SETTING(parent), SETTING(sampled), SETTING(lock)};

static struct noise noise;

/* Returns the time that they took together. */
static double serve(struct fake_program *server, const char *kind, uint64_t count, double self_ms,
                    uint64_t lookups)
{
    char chain[64];
    double ms = self_ms + (double)lookups * settings.find + settings.lock;
    snprintf(chain, sizeof chain, "/turn>/cmd/%s!", kind);
    fake_calls(server, "main", chain, count, ms, self_ms);
    snprintf(chain, sizeof chain, "/turn>/cmd/%s!>/db/find", kind);
    fake_calls(server, "main", chain, count * lookups, settings.find, settings.find);
    snprintf(chain, sizeof chain, "/turn>/cmd/%s!>/db/Lock", kind);
    if (settings.lock > 0)
        fake_calls(server, "main", chain, count, settings.lock, settings.lock);
    fake_requests(server, count, ms, ms);
    return ms * (double)count;
}

static void add_detail(struct summary_detail *detail)
{
    *or_die(array_push(&detail->notes)) = "SORT 'big' list";
    *or_die(array_push(&detail->gauges)) = (struct summary_gauge){"/clients", 12, NAN, NAN};
    *or_die(array_push(&detail->names)) = "SORT";
    *or_die(array_push(&detail->names)) = "flush";
    *or_die(array_push(&detail->names)) = "sort_list";
    *or_die(array_push(&detail->names)) = "fsync";
    for (uint32_t i = 0; i < 2; i++) {
        *or_die(array_push(&detail->functions)) =
            (struct summary_frame_function){2 + i, i, (9 - i) * MS, i ? 8 * MS : MS};
        struct summary_lane *lane = or_die(array_push(&detail->lanes));
        *lane = (struct summary_lane){.name = i ? "disk-1" : "main", .tid = 7 + i};
        *or_die(array_push(&lane->calls)) = (struct summary_call){i, 0, i * MS, 9 * MS, i, 0};
    }
}

static void drop_detail(struct summary_detail *detail)
{
    ARRAY_FOR_EACH (lane, &detail->lanes)
        array_free(&lane->calls);
    array_free(&detail->notes);
    array_free(&detail->gauges);
    array_free(&detail->names);
    array_free(&detail->lanes);
    array_free(&detail->functions);
}

/* It waited for the disk's thread. A preempted one is longer than any of those. */
static void add_slow_request(struct fake_program *server, bool preempted)
{
    struct summary *summary = fake_summary(server);
    struct summary_slow_frame *frames = summary->slow_frames.items;
    if (summary->slow_frames.count == 32) {
        array_free(&frames->scopes);
        memmove(frames, frames + 1, --summary->slow_frames.count * sizeof *frames);
    }
    struct summary_slow_frame *frame = or_die(array_push(&summary->slow_frames));
    *frame = (struct summary_slow_frame){.id = ++summary->slow_frame_count,
                                         .thread = fake_thread(server, "requests"),
                                         .uptime_ns = summary->uptime_ns,
                                         .usual_work_ns = MS,
                                         .request = fake_path(server, "/cmd/SORT"),
                                         .reason = preempted ? REASON_NO_CORE : REASON_BLOCKED};
    frame->length_ns = frame->work_ns = (preempted ? 900 : 100) * MS - 1000 * frame->id;
    *or_die(array_push(&frame->scopes)) =
        (struct summary_blame){fake_path(server, "/flush"),   9 * MS, MS, ROLE_AWAITED,
                               fake_thread(server, "disk-*"), 3,      150};
    add_detail(&frame->detail);
}

static void sample(struct fake_program *server, double ms)
{
    const char *chain = "/turn>/cmd/GET!";
    fake_samples(server, "main", chain, "get>walk>walk", (1 - settings.sampled) * ms);
    fake_samples(server, "main", chain, "get>hash", settings.sampled * ms);
    fake_samples(server, "gc", "", "sweep", 5);
}

static void play_window(struct fake_program *server)
{
    struct summary *summary = fake_summary(server);
    double factor = noise_next(&noise), count = settings.rate / 2;
    uint64_t sorts = (uint64_t)(count * settings.sorts), turns = (uint64_t)(count / settings.depth);
    double work_ms = serve(server, "GET", (uint64_t)count - sorts, settings.get * factor, 1) +
                     serve(server, "SORT", sorts, 0.3 * factor, 40);
    if (settings.sampled > 0)
        sample(server, (count - (double)sorts) * settings.get * factor);
    double write_ms = (settings.write + 0.001 * settings.depth) * factor;
    fake_calls(server, "main", "/turn", turns, work_ms / (double)turns + write_ms, 0);
    fake_calls(server, "main", "/turn>/write", turns, write_ms, write_ms);
    fake_calls(server, "main", "/cron", 5, 0.2 * factor, 0.2 * factor);
    work_ms += (double)turns * write_ms + factor;
    double idle_ms = (SUMMARY_PERIOD_MS - work_ms) / (double)turns;
    fake_calls(server, "main", "/epoll~", turns, idle_ms, idle_ms);
    fake_frames_with_lengths(server, "main", turns, SUMMARY_PERIOD_MS / (double)turns,
                             work_ms / (double)turns);

    ARRAY_FOR_EACH (frame, &summary->slow_frames)
        drop_detail(&frame->detail);
    for (int i = 0; i < settings.slow + settings.preempted; i++)
        add_slow_request(server, i >= settings.slow);
    or_die(array_resize(&summary->gauges, 1));
    summary->gauges.items[0] = (struct summary_gauge){"/clients", 10, 2, 50};
}

/* No summary sees it end. */
static void open_save(struct fake_program *server, double seconds)
{
    fake_calls(server, "main", "/rdb/save", 0, 0, 0);
    struct summary *summary = fake_summary(server);
    summary->contexts.items[summary->contexts.count - 1].in[SPAN_RUN].self_ns = 1e9 * seconds;
    struct summary_stack *stack = or_die(array_push(&summary->stacks));
    *stack = (struct summary_stack){.tid = summary->pid, .depth = 1};
    or_die(array_push(&stack->scopes))->path = fake_path(server, "/rdb/save");
}

/* `saves` makes it do one long job rather than serve. */
static void play(struct fake_program *server, double seconds, bool saves, bool exits)
{
    fake_summary(server)->parent_pid = (uint32_t)settings.parent;
    if (saves)
        open_save(server, seconds);
    for (int windows = (int)(2 * seconds); windows--;) {
        if (!saves)
            play_window(server);
        fake_summary(server)->last = exits && !saves && !windows;
        puts(fake_publish(server));
    }
}

static void skip(struct summary *summary, uint64_t ms)
{
    summary->time_ms += ms;
    summary->uptime_ns += ms * MS;
}

static void apply(struct fake_program *server, const char *key, const char *value, bool is_last)
{
    double number = strtod(value, NULL);
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        if (strcmp(key, keys[i].key) == 0) {
            *keys[i].value = number;
            return;
        }
    }
    if (strcmp(key, "seconds") == 0 || strcmp(key, "save") == 0)
        play(server, number, strcmp(key, "save") == 0, is_last);
    else if (strcmp(key, "unheard") == 0)
        skip(fake_summary(server), (uint64_t)(1000 * number));
    else if (strcmp(key, "build") == 0)
        fake_summary(server)->build = value;
    else if (strcmp(key, "start") == 0)
        fake_summary(server)->time_ms += (uint64_t)(1000 * number);
    else
        errx(2, "no setting '%s'", key);
}

int main(int argc, char **argv)
{
    if (argc < 2)
        errx(2, "usage: play_server PID [KEY=VALUE...]");
    uint32_t pid = (uint32_t)strtoul(argv[1], NULL, 10);
    struct fake_program *server = fake_start("server", pid);
    noise = noise_usual(pid);
    for (int i = 2; i < argc; i++) {
        char *value = argv[i];
        const char *key = strsep(&value, "=");
        apply(server, key, value ? value : "", i == argc - 1);
    }
    fake_free(server);
    return 0;
}
