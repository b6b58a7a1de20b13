/* Records 200 processes at once, asks about a month of history, and imports 1 GB. Each runs the
 * real profview, and checks that it did the whole job. */
#include "tests/bench/viewer_process.h"
#include "tests/support/bench.h"
#include "tests/support/fake_game.h"

#include <err.h>
#include <nanomsg/nn.h>
#include <nanomsg/pubsub.h>
#include <signal.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define DATABASE "tests/bench/history.db"
#define OUTPUT "tests/bench/history.out"

enum {
    PROCESSES = 200,
    LIVE_SECONDS = 20,
    GAME_SCOPES = 4,
    HOUR_S = 3600,
    DAY_S = 24 * HOUR_S,
};

struct child {
    pid_t pid;
    FILE *input;
    double started_s;
};

struct usage {
    double wall_s, cpu_s, peak_mb;
};

static struct child profview_start(const char *arguments)
{
    char command[256];
    snprintf(command, sizeof command, "exec ./profview %s --db " DATABASE " >" OUTPUT " 2>&1",
             arguments);
    int ends[2];
    double started_s = bench_seconds(CLOCK_MONOTONIC);
    pid_t pid = pipe(ends) == 0 ? fork() : -1;
    if (pid < 0)
        err(1, "cannot start profview");
    if (pid == 0) {
        dup2(ends[0], STDIN_FILENO);
        close(ends[1]);
        execl("/bin/sh", "sh", "-c", command, NULL);
        _exit(127);
    }
    close(ends[0]);
    return (struct child){pid, fdopen(ends[1], "w"), started_s};
}

static struct usage profview_finish(struct child child, const char *expected_output)
{
    int status;
    struct rusage used;
    fclose(child.input);
    if (wait4(child.pid, &status, 0, &used) < 0 || status != 0)
        errx(1, "profview failed: see " OUTPUT);
    double wall_s = bench_seconds(CLOCK_MONOTONIC) - child.started_s;
    char check[256];
    snprintf(check, sizeof check, "grep -q '%s' " OUTPUT, expected_output);
    if (system(check) != 0)
        errx(1, "no '%s' in " OUTPUT, expected_output);
    return (struct usage){wall_s, usage_cpu_seconds(&used), (double)used.ru_maxrss / 1024};
}

static double query_number(const char *sql)
{
    char line[256];
    snprintf(line, sizeof line, "sqlite3 -init /dev/null -batch " DATABASE " '%s'", sql);
    FILE *shell = popen(line, "r");
    if (!shell || !fgets(line, sizeof line, shell) || pclose(shell) != 0)
        errx(1, "sqlite3 did not answer %s", sql);
    return strtod(line, NULL);
}

static struct fake_game server_start(uint32_t pid, unsigned scopes)
{
    struct fake_game game = fake_game_start("server", pid);
    game.fillers = scopes - GAME_SCOPES;
    game.slow_every_s = 10;
    return game;
}

static void connect_all(const char *folder, int *sockets)
{
    struct text address = await_viewer_address(folder);
    for (int i = 0; i < PROCESSES; i++) {
        sockets[i] = nn_socket(AF_SP, NN_PUB);
        if (nn_connect(sockets[i], text_string(&address)) < 0)
            err(1, "cannot connect to %s", text_string(&address));
        while (!nn_get_statistic(sockets[i], NN_STAT_CURRENT_CONNECTIONS))
            usleep(200);
    }
    text_free(&address);
}

static void record_live(void)
{
    char folder[] = "/tmp/libprof-bench.XXXXXX";
    if (!mkdtemp(folder) || setenv("PROF_DIR", folder, 1) != 0)
        err(1, "cannot make %s", folder);
    struct child recorder = profview_start("record");
    static struct fake_game games[PROCESSES];
    int sockets[PROCESSES];
    connect_all(folder, sockets);

    double due_s = bench_seconds(CLOCK_MONOTONIC);
    for (int sent = 0; sent < 2 * LIVE_SECONDS * PROCESSES; sent++) {
        struct fake_game *game = &games[sent % PROCESSES];
        if (!game->program)
            *game = server_start((uint32_t)sent + 1, 50);
        game->summary->last = sent / PROCESSES == 2 * LIVE_SECONDS - 1;
        const char *json = fake_game_play(game, 1);
        nn_send(sockets[sent % PROCESSES], json, strlen(json), 0);
        due_s += 0.5 / PROCESSES;
        usleep((useconds_t)(1e6 * fmax(due_s - bench_seconds(CLOCK_MONOTONIC), 0)));
    }
    usleep(500000);
    kill(recorder.pid, SIGINT);
    struct usage used = profview_finish(recorder, "of 200 runs");
    for (int i = 0; i < PROCESSES; i++) {
        nn_close(sockets[i]);
        fake_free(games[i].program);
    }
    rmdir(folder);

    bench_heading("Recording 200 processes of 50 scopes");
    bench_result("CPU", 100 * used.cpu_s / LIVE_SECONDS, "% of a core", BENCH_AT_MOST, 50);
    double kept = query_number("SELECT count(*) FROM readings WHERE sequence = 2 * second");
    bench_result("Samples dropped", PROCESSES * LIVE_SECONDS - kept, "", BENCH_AT_MOST, 0);
    remove(DATABASE);
}

/* To save time, only as many summaries are sent as roll-up keeps: see docs/database.md. */
static int sample_seconds(int age_s, int run_s)
{
    int seconds = age_s > 2 * DAY_S ? 1024 : age_s > HOUR_S ? 64 : 1;
    while (seconds > run_s / (age_s > 2 * DAY_S ? 16 : 128))
        seconds /= 2;
    return seconds;
}

static void send_month(FILE *input, int runs)
{
    const int month_s = 30 * DAY_S, run_s = month_s / runs;
    for (int run = 0; run < runs; run++) {
        struct fake_game game = server_start((uint32_t)run + 1, 100);
        int now_s = run * run_s, end_s = now_s + run_s;
        game.summary->time_ms += 1000ULL * (unsigned)now_s;
        for (int step_s; now_s < end_s; now_s += step_s) {
            int age_s = month_s - now_s;
            step_s = MIN(sample_seconds(age_s, run_s), end_s - now_s);
            game.solve_ms = age_s > 10 * DAY_S ? 3 : 4;
            fprintf(input, "%s\n", fake_game_play(&game, 2 * (uint64_t)step_s));
        }
        fake_free(game.program);
    }
}

static void time_answer(const char *arguments, const char *expected_output, double target_s)
{
    double times_s[3];
    for (size_t i = 0; i < COUNT_OF(times_s); i++)
        times_s[i] = profview_finish(profview_start(arguments), expected_output).wall_s;
    bench_result(arguments, bench_median(times_s, COUNT_OF(times_s)), "s", BENCH_AT_MOST, target_s);
}

static void ask_about_month(const char *title, int runs)
{
    struct child recorder = profview_start("record -");
    send_month(recorder.input, runs);
    profview_finish(recorder, "took in");

    bench_heading(title);
    double bytes =
        query_number("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size");
    bench_result("The database", bytes / 1e6, "MB", BENCH_NO_GOAL, 0);
    time_answer("history", "server", 0.2);
    time_answer("history /Step/Solve", "time per frame", 0.2);
    time_answer("changes", "^2023-12-04 .* server on", 2);
    remove(DATABASE);
}

static struct usage import(size_t bytes)
{
    struct child recorder = profview_start("record -");
    struct fake_game game = server_start(1, 100);
    for (size_t sent = 0; sent < bytes;)
        sent += (size_t)fprintf(recorder.input, "%s\n", fake_game_play(&game, 1));
    struct usage used = profview_finish(recorder, "of 1 run");
    if (query_number("SELECT sequence FROM runs") != (double)game.summary->sequence)
        errx(1, "profview did not import it all");
    fake_free(game.program);
    remove(DATABASE);
    return used;
}

int main(void)
{
    setenv("TZ", "UTC", 1);
    remove(DATABASE);
    ask_about_month("A month of a server with 100 scopes", 1);
    ask_about_month("The same, restarted every day", 30);
    ask_about_month("The same, restarted every hour", 720);

    struct usage small = import(100000000), large = import(1000000000);
    bench_heading("Importing a recording of 100 scopes");
    bench_result("Peak memory for 1 GB", large.peak_mb, "MB", BENCH_NO_GOAL, 0);
    bench_result("That over the peak for 100 MB", large.peak_mb / small.peak_mb, "x", BENCH_AT_MOST,
                 1.2);
    bench_result("Read for each second of CPU time", 1000 / large.cpu_s, "MB", BENCH_NO_GOAL, 0);

    record_live();
    remove(OUTPUT);
    return 0;
}
