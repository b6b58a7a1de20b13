/* Makes the summaries of an imaginary program, window by window. */
#include "tests/support/fake_program.h"

#include "protocol/containers/map.h"
#include "protocol/histogram.h"

#include <err.h>
#include <inttypes.h>
#include <math.h>

struct fake_program {
    struct summary *summary;
    struct map paths, contexts, samples;
    ARRAY(char *) histograms;
    struct map histogram_of; /* by owner and span, an index into `histograms` */
    struct text json;
    bool published; /* the recent counters are those of a window that has ended */
    uint32_t loop;  /* as in a context */
};

static void check(bool succeeded)
{
    if (!succeeded)
        errx(2, "out of memory");
}

static const char *keep(struct fake_program *program, const char *string)
{
    const char *copy = summary_keep(program->summary, string);
    check(copy);
    return copy;
}

struct fake_program *fake_start(const char *name, uint32_t pid)
{
    struct fake_program *program = calloc(1, sizeof *program);
    struct summary *summary = summary_new();
    check(program && summary);
    program->summary = summary;
    text_addf(&program->json, "%016" PRIx64, hash_text(pid, name));
    summary->run = keep(program, text_string(&program->json));
    summary->name = keep(program, name);
    summary->host = "testhost";
    summary->clock = "tsc";
    summary->pid = pid;
    summary->time_ms = FAKE_START_MS;
    return program;
}

void fake_free(struct fake_program *program)
{
    ARRAY_FOR_EACH (histogram, &program->histograms)
        free(*histogram);
    array_free(&program->histograms);
    map_free(&program->histogram_of);
    map_free(&program->paths);
    map_free(&program->contexts);
    map_free(&program->samples);
    text_free(&program->json);
    summary_free(program->summary);
    free(program);
}

struct summary *fake_summary(struct fake_program *program)
{
    return program->summary;
}

static uint32_t find_path(struct fake_program *program, const char *path, const char *end)
{
    struct summary *summary = program->summary;
    uint32_t parent = NO_INDEX;
    for (const char *next; path < end; path = next) {
        path += *path == '/';
        next = memchr(path, '/', (size_t)(end - path));
        next = next ? next : end;
        uint64_t key = hash_bytes(parent, path, (size_t)(next - path));
        if (!map_find(&program->paths, key)) {
            char *name = strndup(path, (size_t)(next - path));
            check(name && map_put(&program->paths, key, summary->paths.count));
            struct summary_path *added = array_push(&summary->paths);
            check(added);
            *added = (struct summary_path){.name = keep(program, name), .parent = parent};
            free(name);
        }
        parent = (uint32_t)*map_find(&program->paths, key);
    }
    return parent;
}

uint32_t fake_path(struct fake_program *program, const char *path)
{
    return find_path(program, path, path + strlen(path));
}

uint32_t fake_thread(struct fake_program *program, const char *name)
{
    struct summary *summary = program->summary;
    for (uint32_t i = 0; i < summary->threads.count; i++)
        if (strcmp(summary->threads.items[i].name, name) == 0)
            return i;
    struct summary_thread *thread = array_push(&summary->threads);
    check(thread);
    *thread = (struct summary_thread){.name = keep(program, name), .alive = 1};
    return (uint32_t)summary->threads.count - 1;
}

static uint32_t find_context(struct fake_program *program, uint32_t thread, const char *chain)
{
    struct summary *summary = program->summary;
    uint32_t caller = NO_INDEX;
    for (const char *end; *chain; chain = end + (*end != '\0')) {
        end = strchrnul(chain, '>');
        bool idle = end[-1] == '~', request = end[-1] == '!';
        uint64_t key = hash_bytes((uint64_t)program->loop << 48 | (uint64_t)thread << 32 | caller,
                                  chain, (size_t)(end - chain));
        if (!map_find(&program->contexts, key)) {
            uint32_t path = find_path(program, chain, end - idle - request);
            check(map_put(&program->contexts, key, summary->contexts.count));
            struct summary_context *added = array_push(&summary->contexts);
            check(added);
            *added = (struct summary_context){.thread = thread,
                                              .path = path,
                                              .caller = caller,
                                              .loop = program->loop,
                                              .idle = idle,
                                              .request = request};
        }
        caller = (uint32_t)*map_find(&program->contexts, key);
    }
    return caller;
}

void fake_fibers(struct fake_program *program, const char *loop)
{
    program->loop = fake_thread(program, loop) + 1;
    program->summary->threads.items[program->loop - 1].fibers = true;
}

static void open_window(struct fake_program *program)
{
    if (!program->published)
        return;
    program->published = false;
    ARRAY_FOR_EACH (context, &program->summary->contexts)
        context->in[SPAN_RECENT] = (struct context_counters){0};
    ARRAY_FOR_EACH (thread, &program->summary->threads)
        thread->frames[SPAN_RECENT] = (struct frame_counters){0};
    ARRAY_FOR_EACH (sample, &program->summary->samples)
        sample->self_ns[SPAN_RECENT] = 0;
}

/* The packed string is replaced, not kept in the summary, so that a long run does not grow. */
static void add_durations(struct fake_program *program, uint64_t owner, enum span span,
                          struct durations *durations, uint64_t count, uint64_t ns)
{
    if (!count)
        return;
    uint64_t extreme = span == SPAN_RUN ? ns : 0;
    struct frame_counters sum = {.work = *durations};
    frame_counters_add(&sum, &(struct frame_counters){
                                 .work = {count, (double)(count * ns), extreme, extreme, NULL}});
    *durations = sum.work;

    struct histogram histogram = {0};
    struct text packed = {0};
    histogram_add_packed(&histogram, durations->histogram ? durations->histogram : "");
    histogram_add(&histogram, histogram_bucket(ns), count);
    histogram_pack(&histogram, &packed);
    check(!packed.failed);

    uint64_t key = owner * SPAN_COUNT + span;
    if (!map_find(&program->histogram_of, key))
        check(map_put(&program->histogram_of, key, program->histograms.count) &&
              array_push(&program->histograms));
    char **kept = &program->histograms.items[*map_find(&program->histogram_of, key)];
    free(*kept);
    durations->histogram = *kept = packed.bytes.items;
}

static uint64_t ns_of(double ms)
{
    return (uint64_t)llround(ms * 1e6);
}

void fake_calls(struct fake_program *program, const char *thread, const char *chain, uint64_t count,
                double duration_ms, double self_ms)
{
    open_window(program);
    uint32_t index = find_context(program, fake_thread(program, thread), chain);
    for (enum span span = SPAN_RUN; span < SPAN_COUNT; span++) {
        struct context_counters *counters = &program->summary->contexts.items[index].in[span];
        add_durations(program, index, span, &counters->calls, count, ns_of(duration_ms));
        counters->framed_count = counters->calls.count;
        counters->framed_self_ns = counters->self_ns += (double)(count * ns_of(self_ms));
    }
}

struct summary_context *fake_suspended(struct fake_program *program, const char *thread,
                                       const char *chain, double ms)
{
    open_window(program);
    uint32_t index = find_context(program, fake_thread(program, thread), chain);
    struct summary_context *context = &program->summary->contexts.items[index];
    for (enum span span = SPAN_RUN; span < SPAN_COUNT; span++) {
        context->in[span].suspended_self_ns += (double)ns_of(ms);
        for (uint32_t i = index; i != NO_INDEX; i = program->summary->contexts.items[i].caller)
            program->summary->contexts.items[i].in[span].suspended_ns += (double)ns_of(ms);
    }
    return context;
}

void fake_samples(struct fake_program *program, const char *thread, const char *chain,
                  const char *functions, double ms)
{
    open_window(program);
    struct summary *summary = program->summary;
    struct summary_sample sample = {.thread = fake_thread(program, thread)};
    sample.context = find_context(program, sample.thread, chain) + 1;
    uint64_t key = hash_number(sample.thread, sample.context);
    for (const char *end; *functions; functions = end + (*end != '\0')) {
        end = strchrnul(functions, '>');
        key = hash_bytes(key, functions, (size_t)(end - functions));
        if (!map_find(&program->samples, key)) {
            char *name = strndup(functions, (size_t)(end - functions));
            sample.function = (uint32_t)summary->functions.count;
            check(name && array_push(&summary->functions) && array_push(&summary->samples) &&
                  map_put(&program->samples, key, summary->samples.count));
            summary->functions.items[sample.function] = keep(program, name);
            summary->samples.items[summary->samples.count - 1] = sample;
            free(name);
        }
        sample.caller = (uint32_t)*map_find(&program->samples, key);
    }
    summary->sampling = true;
    for (enum span span = SPAN_RUN; span < SPAN_COUNT; span++)
        summary->samples.items[sample.caller - 1].self_ns[span] += ns_of(ms);
}

void fake_frames(struct fake_program *program, const char *thread, uint64_t count, double length_ms,
                 double work_ms)
{
    open_window(program);
    uint32_t index = fake_thread(program, thread);
    struct summary_thread *loop = &program->summary->threads.items[index];
    loop->marks_frames = true;
    for (enum span span = SPAN_RUN; span < SPAN_COUNT; span++) {
        add_durations(program, 1ULL << 32 | index, span, &loop->frames[span].work, count,
                      ns_of(work_ms));
        loop->frames[span].length_ns += (double)(count * ns_of(length_ms));
    }
}

/* As add_durations, for the lengths of a loop's frames. */
static void add_lengths(struct fake_program *program, uint32_t thread, enum span span,
                        uint64_t count, uint64_t ns)
{
    struct frame_counters *frames = &program->summary->threads.items[thread].frames[span];
    struct durations lengths = {.histogram = frames->length_histogram};
    add_durations(program, 2ULL << 32 | thread, span, &lengths, count, ns);
    frames->length_histogram = lengths.histogram;
    frames->max_length_ns = ns > frames->max_length_ns ? ns : frames->max_length_ns;
}

void fake_frames_with_lengths(struct fake_program *program, const char *thread, uint64_t count,
                              double length_ms, double work_ms)
{
    fake_frames(program, thread, count, length_ms, work_ms);
    for (enum span span = SPAN_RUN; span < SPAN_COUNT; span++)
        add_lengths(program, fake_thread(program, thread), span, count, ns_of(length_ms));
}

void fake_requests(struct fake_program *program, uint64_t count, double latency_ms, double work_ms)
{
    fake_frames_with_lengths(program, "requests", count, latency_ms, work_ms);
    uint32_t index = fake_thread(program, "requests");
    struct summary_thread *loop = &program->summary->threads.items[index];
    loop->requests = true;
    loop->frames[SPAN_RECENT].active_ns = (double)ns_of(SUMMARY_PERIOD_MS);
    loop->frames[SPAN_RUN].active_ns =
        (double)(program->summary->uptime_ns + ns_of(SUMMARY_PERIOD_MS));
}

const char *fake_publish(struct fake_program *program)
{
    open_window(program);
    program->published = true;
    struct summary *summary = program->summary;
    summary->sequence++;
    summary->time_ms += SUMMARY_PERIOD_MS;
    summary->window_ns = ns_of(SUMMARY_PERIOD_MS);
    summary->uptime_ns += summary->window_ns;
    check(summary_encode(summary, &program->json));
    return text_string(&program->json);
}
