/* Reports a 1 GB recording, and one a hundredth as long, to compare their peak memory. The
 * recording is made as it is read, through a pipe, so none of it lies on disk. */
#include "tests/bench/viewer_process.h"
#include "tests/support/bench.h"
#include "tests/support/fake_program.h"
#include "tests/support/random.h"

#include <err.h>
#include <stdio.h>
#include <sys/resource.h>

enum {
    SCOPES = 100,
    FRAMES = 30,
};

static const char *next_summary(struct fake_program *server, uint64_t *seed)
{
    for (int i = 0; i < SCOPES; i++) {
        char path[32];
        snprintf(path, sizeof path, "/System%d/Part%d", i / 10, i % 10);
        double ms = 0.1 * random_unit(seed);
        fake_calls(server, "main", path, FRAMES, ms, ms);
    }
    fake_frames(server, "main", FRAMES, 16.7, 10);
    return fake_publish(server);
}

/* Returns what profview used. Its report must show the last summary's frames. */
static struct rusage report(size_t bytes)
{
    const char *command = "exec ./profview report --format json - >tests/bench/report.json";
    FILE *input = popen(command, "w");
    if (!input)
        err(1, "cannot start profview");
    struct fake_program *server = fake_start("server", 1);
    uint64_t seed = 1;
    size_t frames = 0;
    for (size_t sent = 0; sent < bytes; frames += FRAMES)
        sent += (size_t)fprintf(input, "%s\n", next_summary(server, &seed));
    fake_free(server);

    char check[128];
    snprintf(check, sizeof check, "grep -q '\"frames\":.%zu,' tests/bench/report.json", frames);
    struct rusage usage;
    if (pclose(input) != 0 || getrusage(RUSAGE_CHILDREN, &usage) != 0 || system(check) != 0)
        errx(1, "profview did not report all %zu frames", frames);
    remove("tests/bench/report.json");
    return usage;
}

int main(void)
{
    bench_heading("Reporting a recording of 100 scopes");
    struct rusage small = report(10000000), large = report(1000000000);
    double seconds = usage_cpu_seconds(&large);
    bench_result("Peak memory for 1 GB", (double)large.ru_maxrss / 1024, "MB", BENCH_NO_GOAL, 0);
    bench_result("That over the peak for 10 MB", (double)large.ru_maxrss / (double)small.ru_maxrss,
                 "x", BENCH_AT_MOST, 1.2);
    bench_result("Read for each second of CPU time", 1010 / seconds, "MB", BENCH_NO_GOAL, 0);
    return 0;
}
