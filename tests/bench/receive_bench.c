/* The receiving path alone: 1,000 programs of 50 scopes publish over real sockets, twice a second.
 */
#include "tests/bench/viewer_process.h"
#include "tests/support/bench.h"
#include "tests/support/fake_program.h"
#include "viewer/cmd/batch.h"
#include "viewer/source/wire/wire.h"

#include <nanomsg/nn.h>
#include <nanomsg/pubsub.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    PUBLISHERS = 4, /* processes: nanomsg allows each 512 sockets */
    PROGRAMS_EACH = 250,
    PROGRAMS = PUBLISHERS * PROGRAMS_EACH,
    SCOPES = 50,
    WINDOWS = 10,
    LINGER_MS = 500, /* for the last summaries to be read */
};

static char *next_summary(struct fake_program *program, bool last)
{
    for (int scope = 0; scope < SCOPES; scope++) {
        char path[32];
        snprintf(path, sizeof path, "/Part %d/Scope %d", scope / 10, scope);
        for (int step = 0; step < 5; step++)
            fake_calls(program, "main", path, 6, 0.1 + 0.03 * step, 0.1 + 0.03 * step);
    }
    fake_frames(program, "main", 30, 16.7, 8);
    fake_summary(program)->last = last;
    return strdup(fake_publish(program));
}

/* All publishers send at the same moment, which is the receiver's worst case. */
static void await_period(void)
{
    uint64_t now_ms = monotonic_ns() / MS_IN_NS(1);
    poll(NULL, 0, (int)(SUMMARY_PERIOD_MS - now_ms % SUMMARY_PERIOD_MS));
}

static _Noreturn void publish(const char *dir, uint32_t first_pid, const int *start_line)
{
    static char *summaries[WINDOWS][PROGRAMS_EACH];
    int sockets[PROGRAMS_EACH];
    struct text address = await_viewer_address(dir);
    for (uint32_t i = 0; i < PROGRAMS_EACH; i++) {
        struct fake_program *program = fake_start("fake", first_pid + i);
        for (int window = 0; window < WINDOWS; window++)
            summaries[window][i] = next_summary(program, window == WINDOWS - 1);
        fake_free(program);
        sockets[i] = nn_socket(AF_SP, NN_PUB);
        nn_connect(sockets[i], text_string(&address));
        while (!nn_get_statistic(sockets[i], NN_STAT_CURRENT_CONNECTIONS))
            poll(NULL, 0, 1);
    }
    /* The pipe hangs up once every publisher has got this far. */
    close(start_line[1]);
    poll(&(struct pollfd){.fd = start_line[0], .events = POLLIN}, 1, -1);
    for (int window = 0; window < WINDOWS; window++) {
        await_period();
        for (int i = 0; i < PROGRAMS_EACH; i++)
            nn_send(sockets[i], summaries[window][i], strlen(summaries[window][i]), 0);
    }
    poll(NULL, 0, LINGER_MS);
    _exit(EXIT_SUCCESS);
}

static double children_cpu_seconds(void)
{
    struct rusage used;
    getrusage(RUSAGE_CHILDREN, &used);
    return usage_cpu_seconds(&used);
}

/* Notes their CPU time. The only child to end later is the socket's helper. */
static bool stop_after_publishers(void *publishers_cpu, const struct sources *sources)
{
    static int ended;
    (void)sources;
    if (ended < PUBLISHERS && waitpid(-1, NULL, WNOHANG) > 0 && ++ended == PUBLISHERS) {
        *(double *)publishers_cpu = children_cpu_seconds();
        raise(SIGTERM);
    }
    return true;
}

int main(int argc, char **argv)
{
    wire_run_if_asked(argc, argv);
    char dir[] = "/tmp/libprof-bench.XXXXXX";
    int start_line[2];
    if (!mkdtemp(dir) || setenv("PROF_DIR", dir, 1) != 0 || pipe(start_line) != 0)
        return EXIT_FAILURE;
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
    for (uint32_t i = 0; i < PUBLISHERS; i++)
        if (fork() == 0)
            publish(dir, 1 + i * PROGRAMS_EACH, start_line);
    close(start_line[1]);

    struct fleet fleet = {0};
    double publishers_cpu = 0;
    batch_run(&(struct source_options){0}, &(struct batch){.tick = stop_after_publishers,
                                                           .context = &publishers_cpu,
                                                           .fleet = &fleet});
    double cpu = bench_seconds(CLOCK_PROCESS_CPUTIME_ID) + children_cpu_seconds() - publishers_cpu;
    double busy = cpu / (WINDOWS * SUMMARY_PERIOD_MS / 1e3);

    int ended = 0;
    ARRAY_FOR_EACH (process, &fleet.processes)
        ended += (*process)->summary->last;
    bench_heading("Receiving 1,000 programs of 50 scopes");
    bench_result("receiving and decoding", 100 * busy, "% of a core", BENCH_AT_MOST, 50);
    bench_result("programs not heard to their end", PROGRAMS - ended, "", BENCH_AT_MOST, 0);
    fleet_free(&fleet);
    return rmdir(dir) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
