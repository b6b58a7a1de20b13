/* The real profview on a pseudo-terminal, fed by imaginary programs over real sockets. */
#include "tests/bench/viewer_rig.h"

#include "tests/bench/viewer_process.h"
#include "tests/support/bench.h"
#include "tests/support/fake_program.h"
#include "tests/support/random.h"

#include <err.h>
#include <nanomsg/nn.h>
#include <nanomsg/pubsub.h>
#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    SOCKETS_PER_SENDER = 250, /* nanomsg allows a process 512 */
    DURATIONS_PER_WINDOW = 5,
    FRAMES = 30,
    QUIET_MS = 40,
    PATIENCE_SECONDS = 30,
};

static struct winsize window = {.ws_row = 50, .ws_col = 160};

static double now(void)
{
    return bench_seconds(CLOCK_MONOTONIC);
}

/* A tree three deep, with exactly one row for each scope. */
static const char *next_summary(struct fake_program *program, int scopes, uint64_t *seed)
{
    for (int i = 0; i < scopes; i++) {
        char path[64];
        int within = i % 100 - 1;
        if (within < 0)
            snprintf(path, sizeof path, "/System %d", i / 100);
        else if (within % 10 == 0)
            snprintf(path, sizeof path, "/System %d/Stage %d", i / 100, within / 10);
        else
            snprintf(path, sizeof path, "/System %d/Stage %d/Step %d", i / 100, within / 10, i);
        int durations = scopes > 1000 ? 1 : DURATIONS_PER_WINDOW;
        for (int call = 0; call < durations; call++) {
            double ms = (1 + i % 7) * (0.7 + 0.6 * random_unit(seed)) / scopes;
            fake_calls(program, "main", path, (uint64_t)(FRAMES / durations), ms, ms);
        }
    }
    fake_frames(program, "main", FRAMES, 16.7, 4);
    return fake_publish(program);
}

/* Each program has a connection of its own. They differ only in their run ids, so that making
 * the summaries leaves the viewer its share of the machine. */
static _Noreturn void send_for_ever(const char *address, int first, int count, int scopes, int sent)
{
    int sockets[SOCKETS_PER_SENDER];
    for (int i = 0; i < count; i++)
        if ((sockets[i] = nn_socket(AF_SP, NN_PUB)) < 0 || nn_connect(sockets[i], address) < 0)
            errx(1, "%s: %s", address, nn_strerror(nn_errno()));
    struct fake_program *program = fake_start("server", 1);
    uint64_t seed = (uint64_t)first;
    for (double due = now();;) {
        char *json = strdup(next_summary(program, scopes, &seed));
        char *run = strstr(json, fake_summary(program)->run), digits[9];
        for (int i = 0; i < count; i++) {
            snprintf(digits, sizeof digits, "%08x", first + i);
            memcpy(run, digits, sizeof digits - 1);
            nn_send(sockets[i], json, strlen(json), NN_DONTWAIT);
            if (!first && !i)
                eventfd_write(sent, 1);
            due += SUMMARY_PERIOD_MS / 1e3 / count;
            usleep((useconds_t)(MAX(0, due - now()) * 1e6));
        }
        free(json);
    }
}

/* Reads until the screen has been quiet for a while. Returns when its last byte came. */
static double read_screen(struct rig *rig, int first_wait_ms, struct text *out)
{
    double last = now();
    struct pollfd ready = {.fd = rig->terminal, .events = POLLIN};
    for (int wait_ms = first_wait_ms; poll(&ready, 1, wait_ms) > 0; wait_ms = QUIET_MS) {
        char bytes[4096];
        ssize_t length = read(rig->terminal, bytes, sizeof bytes);
        if (length <= 0)
            errx(1, "profview has ended");
        last = now();
        if (out)
            text_add_bytes(out, bytes, (size_t)length);
    }
    return last;
}

void rig_watch(struct rig *rig, double seconds)
{
    for (double end = now() + seconds; now() < end;)
        read_screen(rig, QUIET_MS, NULL);
}

double rig_press(struct rig *rig, const char *key)
{
    double start = now();
    if (write(rig->terminal, key, strlen(key)) < 0)
        err(1, "cannot press a key");
    return read_screen(rig, PATIENCE_SECONDS * 1000, NULL) - start;
}

double rig_press_after_summary(struct rig *rig, double delay_seconds, const char *key,
                               const char *answer)
{
    eventfd_read(rig->sent, &(eventfd_t){0});
    while (poll(&(struct pollfd){.fd = rig->sent, .events = POLLIN}, 1, 1) < 1)
        read_screen(rig, 0, NULL);
    usleep((useconds_t)(delay_seconds * 1e6));
    double start = now();
    if (write(rig->terminal, key, strlen(key)) < 0)
        err(1, "cannot press a key");
    struct text screen = {0};
    while (!strstr(text_string(&screen), answer)) {
        char bytes[4096];
        ssize_t length = read(rig->terminal, bytes, sizeof bytes);
        if (length <= 0 || now() > start + PATIENCE_SECONDS)
            errx(1, "profview did not answer the key");
        text_add_bytes(&screen, bytes, (size_t)length);
    }
    text_free(&screen);
    return now() - start;
}

bool rig_counts_running(struct rig *rig, int programs)
{
    /* After a change of size, curses sends the whole screen. */
    struct text screen = {0}, wanted = {0};
    rig_press(rig, "?");
    window.ws_col ^= 1;
    ioctl(rig->terminal, TIOCSWINSZ, &window);
    read_screen(rig, PATIENCE_SECONDS * 1000, &screen);
    rig_press(rig, "?");
    text_addf(&wanted, "m%d running", programs);
    bool found = strstr(text_string(&screen), text_string(&wanted));
    text_free(&screen);
    text_free(&wanted);
    return found;
}

static void start_viewer(struct rig *rig)
{
    strcpy(rig->dir, "/tmp/libprof-bench.XXXXXX");
    if (!mkdtemp(rig->dir) || (rig->viewer = forkpty(&rig->terminal, NULL, NULL, &window)) < 0)
        err(1, "cannot start profview");
    if (!rig->viewer) {
        setenv("PROF_DIR", rig->dir, 1);
        setenv("TERM", "xterm-256color", 1);
        setenv("LC_ALL", "C.UTF-8", 1);
        unsetenv("NO_COLOR");
        execl("./profview", "profview", (char *)NULL);
        _exit(127);
    }
    read_screen(rig, PATIENCE_SECONDS * 1000, NULL);

    char line[64];
    snprintf(line, sizeof line, "/proc/%d/task/%d/children", rig->viewer, rig->viewer);
    FILE *children = fopen(line, "re");
    if (!children || !fgets(line, sizeof line, children))
        errx(1, "profview has no helper");
    rig->helper = (pid_t)strtol(line, NULL, 10);
    fclose(children);
}

void rig_start(struct rig *rig, int programs, int scopes)
{
    *rig = (struct rig){.sent = eventfd(0, EFD_NONBLOCK)};
    start_viewer(rig);
    struct text address = await_viewer_address(rig->dir);
    for (int first = 0; first < programs; first += SOCKETS_PER_SENDER) {
        pid_t sender = rig->senders[rig->sender_count++] = fork();
        if (sender < 0)
            err(1, "fork");
        if (!sender) {
            prctl(PR_SET_PDEATHSIG, SIGKILL);
            send_for_ever(text_string(&address), first, MIN(programs - first, SOCKETS_PER_SENDER),
                          scopes, rig->sent);
        }
    }
    text_free(&address);
    for (double end = now() + PATIENCE_SECONDS; !rig_counts_running(rig, programs);)
        if (now() > end)
            errx(1, "profview never showed all %d programs", programs);
}

void rig_stop(struct rig *rig)
{
    for (int i = 0; i < rig->sender_count; i++) {
        kill(rig->senders[i], SIGKILL);
        waitpid(rig->senders[i], NULL, 0);
    }
    close(rig->sent);
    close(rig->terminal);
    waitpid(rig->viewer, NULL, 0);
    rmdir(rig->dir);
}
