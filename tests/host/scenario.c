/* The host programs' main, and their helpers. */
#include "tests/host/scenario.h"

#include "tests/host/compute.h"

#include "protocol/summary.h"

#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>

enum {
    SKIPPED = 77
};

static struct scenario {
    const char *name;
    void (*run)(void);
} scenarios[256];
static size_t scenario_count;

void scenario_add(const char *name, void (*run)(void))
{
    CHECK(scenario_count < COUNT_OF(scenarios));
    scenarios[scenario_count++] = (struct scenario){name, run};
}

void check_fail(const char *file, int line, const char *condition)
{
    fprintf(stderr, "%s:%d: not true: %s (errno: %m)\n", file, line, condition);
    _exit(1);
}

void skip_if(bool condition, const char *reason)
{
    if (!condition)
        return;
    fprintf(stderr, "%s\n", reason);
    _exit(SKIPPED);
}

bool is_watched(void)
{
    return getenv("HEARD") != NULL;
}

/* It takes no descriptor and no memory, which a scenario may have used up. */
static long summaries_heard(void)
{
    char path[4096];
    struct stat tally;
    snprintf(path, sizeof path, "%s/%d", is_watched() ? getenv("HEARD") : "", (int)getpid());
    return is_watched() && stat(path, &tally) == 0 ? tally.st_size : 0;
}

void await_tick(void)
{
    if (!is_watched()) {
        nap_ms(SUMMARY_PERIOD_MS + 100);
        return;
    }
    uint64_t deadline = now_ms() + PATIENCE_MS;
    for (long before = summaries_heard(); summaries_heard() == before; nap_ms(10))
        CHECK(now_ms() < deadline);
}

void await_line(const char *path)
{
    uint64_t deadline = now_ms() + PATIENCE_MS;
    for (struct stat file; stat(path, &file) != 0 || !file.st_size; nap_ms(10))
        CHECK(now_ms() < deadline);
}

void await_output(const char *text, bool wanted)
{
    char line[1 << 18];
    for (uint64_t deadline = now_ms() + PATIENCE_MS;; nap_ms(50)) {
        bool has = !wanted;
        FILE *output = fopen(getenv("PROF_OUTPUT"), "re");
        while (output && fgets(line, sizeof line, output))
            has = strchr(line, '\n') ? strstr(line, text) != NULL : has;
        if (output)
            fclose(output);
        if (has == wanted)
            return;
        CHECK(now_ms() < deadline);
    }
}

void ask_for_samples(const char *viewer, bool wanted)
{
    static const char key[] = "\"run\":\"";
    char line[4096] = "", path[256];
    await_output(key, true);
    FILE *output = fopen(getenv("PROF_OUTPUT"), "re");
    CHECK(output && fgets(line, sizeof line, output) && fclose(output) == 0);
    snprintf(path, sizeof path, "dir/%s.sock.%.32s.sample", viewer,
             strstr(line, key) + strlen(key));
    CHECK(wanted ? fclose(fopen(path, "we")) == 0 : unlink(path) == 0);
}

void start_profiling(void)
{
    PROF_BEGIN("/Start");
    PROF_END();
    await_tick();
}

void start_sampling(void)
{
    start_profiling();
    await_output("\"sampling\":true", true);
}

bool has_a_timer(void)
{
    char line[64], own[64];
    snprintf(own, sizeof own, "notify: signal/tid.%d\n", gettid());
    FILE *timers = fopen("/proc/self/timers", "re");
    skip_if(!timers, "the kernel lists no timers");
    bool found = false;
    while (fgets(line, sizeof line, timers))
        found |= strcmp(line, own) == 0;
    fclose(timers);
    return found;
}

void await_timer(void)
{
    for (uint64_t deadline = now_ms() + PATIENCE_MS; !has_a_timer();) {
        CHECK(now_ms() < deadline);
        COMPUTE_US(1000);
    }
}

void work(long calls)
{
    while (calls--) {
        PROF_SCOPE("/Work");
    }
}

void work_over_two_ticks(void)
{
    for (int i = 0; i < 2; i++) {
        work(50);
        await_tick();
    }
}

void nap_ms(long ms)
{
    struct timespec left = {ms / 1000, ms % 1000 * 1000000};
    while (nanosleep(&left, &left) != 0)
        continue;
}

uint64_t now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

long status_of(const char *key)
{
    FILE *status = fopen("/proc/self/status", "re");
    CHECK(status);
    char line[256];
    do
        CHECK(fgets(line, sizeof line, status));
    while (strncmp(line, key, strlen(key)) != 0);
    fclose(status);
    return strtol(line + strlen(key) + 1, NULL, 10) * (strstr(line, "kB") ? 1024 : 1);
}

void on_threads(int count, void *(*body)(void *))
{
    pthread_t *threads = calloc((size_t)count, sizeof *threads);
    CHECK(threads);
    for (int i = 0; i < count; i++)
        CHECK(pthread_create(&threads[i], NULL, body, NULL) == 0);
    for (int i = 0; i < count; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
    free(threads);
}

void serve_as_child(void)
{
    work(7);
    if (is_watched())
        await_tick();
    prof_shutdown();
    _exit(0);
}

void await_child(pid_t child)
{
    int status;
    CHECK(child > 0 && waitpid(child, &status, 0) == child);
    CHECK(status == 0);
}

int main(int argc, char **argv)
{
    for (size_t i = 0; argc == 2 && i < scenario_count; i++) {
        if (strcmp(scenarios[i].name, argv[1]) == 0) {
            scenarios[i].run();
            prof_shutdown(); /* which, unlike exit, waits for a busy machine */
            return 0;
        }
    }
    for (size_t i = 0; i < scenario_count; i++)
        fprintf(stderr, "%s %s\n", argv[0], scenarios[i].name);
    return 2;
}
