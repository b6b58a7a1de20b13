/* Local sources over real sockets: vanished processes, pipes, bad messages and bounded queues. */
#include "viewer/source/sources.h"

#include "protocol/pid_space.h"
#include "tests/support/fake_program.h"
#include "tests/support/unit.h"
#include "viewer/source/wire/queue.h"
#include "viewer/source/wire/wire.h"

#include <glob.h>
#include <inttypes.h>
#include <nanomsg/nn.h>
#include <nanomsg/pubsub.h>
#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* Polls until the condition holds. The deadline is generous: it is no speed test. */
#define assert_eventually(condition)                                             \
    for (uint64_t deadline_ = monotonic_ns() + MS_IN_NS(40000); !(condition);) { \
        assert_true(monotonic_ns() < deadline_);                                 \
        poll(NULL, 0, 1);                                                        \
    }

static char dir[] = "/tmp/libprof-test.XXXXXX";

struct viewer {
    struct sources *sources;
    struct fleet fleet;
    struct text problems;
};

static int make_dir(void **state)
{
    (void)state;
    return mkdtemp(dir) ? setenv("PROF_DIR", dir, 1) : -1;
}

static int remove_dir(void **state)
{
    (void)state;
    return rmdir(dir);
}

static struct viewer viewer_open(const char *source)
{
    return (struct viewer){.sources =
                               sources_open(&(struct source_options){.sources = {&source, 1, 1}})};
}

static void viewer_close(struct viewer *viewer)
{
    sources_close(viewer->sources);
    fleet_free(&viewer->fleet);
    text_free(&viewer->problems);
}

/* Takes what has come. Returns how many processes it knows. */
static size_t viewer_update(struct viewer *viewer)
{
    for (struct source_event event; sources_next(viewer->sources, &event);) {
        if (!event.problem)
            fleet_add(&viewer->fleet, &event.arrival);
        else
            text_addf(&viewer->problems, "%s\n", event.problem);
    }
    sources_mark_vanished(viewer->sources, &viewer->fleet);
    return viewer->fleet.processes.count;
}

static enum process_state state_of(struct viewer *viewer, size_t index)
{
    viewer_update(viewer);
    return process_state(viewer->fleet.processes.items[index], monotonic_ns());
}

/* The local viewer's socket. */
static int connect_publisher(void)
{
    char address[128];
    glob_t found;
    snprintf(address, sizeof address, "%s/*.sock", dir);
    assert_int_equal(glob(address, 0, NULL, &found), 0);
    snprintf(address, sizeof address, "ipc://%s", found.gl_pathv[0]);
    globfree(&found);
    int socket = nn_socket(AF_SP, NN_PUB);
    nn_connect(socket, address);
    assert_eventually(nn_get_statistic(socket, NN_STAT_CURRENT_CONNECTIONS));
    return socket;
}

static void add_summary(struct text *lines, pid_t pid, uint64_t pid_space, int64_t clock_ahead_ms)
{
    struct fake_program *program = fake_start("fake", (uint32_t)pid);
    fake_publish(program);
    struct summary *summary = fake_summary(program);
    summary->pid_space = pid_space;
    summary->time_ms += (uint64_t)clock_ahead_ms;
    struct text json = {0};
    summary_encode(summary, &json);
    text_addf(lines, "%s\n", text_string(&json));
    text_free(&json);
    fake_free(program);
}

static pid_t leave_child(int wait_options)
{
    pid_t pid = fork();
    if (pid == 0)
        _exit(0);
    assert_int_equal(waitid(P_PID, (id_t)pid, &(siginfo_t){0}, WEXITED | wait_options), 0);
    return pid;
}

static void a_vanished_pid_is_gone_only_if_it_is_ours(void **state)
{
    (void)state;
    pid_t zombie = leave_child(WNOWAIT);
    struct text lines = {0};
    add_summary(&lines, leave_child(0), pid_space_read(), 0);
    add_summary(&lines, zombie, pid_space_read(), 0);
    add_summary(&lines, getpid(), pid_space_read(), 0);
    text_add(&lines, "{\"format\":2}\n");
    add_summary(&lines, leave_child(0), pid_space_read() ^ 1, -1000000000000);
    add_summary(&lines, leave_child(0), pid_space_read() ^ 1, 1000000000000);

    struct viewer viewer = viewer_open("local");
    int publisher = connect_publisher();
    nn_send(publisher, text_string(&lines), text_length(&lines), 0);
    assert_eventually(viewer_update(&viewer) == 5);
    assert_contains(text_string(&viewer.problems), "skipped a message: format version 2");
    assert_eventually(state_of(&viewer, 0) == PROCESS_GONE && state_of(&viewer, 1) == PROCESS_GONE);
    for (size_t i = 2; i < 5; i++) {
        const struct process *process = viewer.fleet.processes.items[i];
        assert_int_equal(process_state(process, process->heard_ns), PROCESS_RUNNING);
        assert_int_equal(process->heard_ns, viewer.fleet.processes.items[0]->heard_ns);
    }
    waitpid(zombie, NULL, 0);
    nn_close(publisher);
    viewer_close(&viewer);
    text_free(&lines);
}

static void a_pipe_is_live_until_it_ends(void **state)
{
    (void)state;
    int ends[2];
    char path[32];
    assert_int_equal(pipe(ends), 0);
    snprintf(path, sizeof path, "/dev/fd/%d", ends[0]);
    struct viewer viewer = viewer_open(path);
    struct pollfd ready = {.fd = sources_descriptor(viewer.sources), .events = POLLIN};
    assert_int_equal(viewer_update(&viewer), 0);
    assert_int_equal(poll(&ready, 1, 0), 0);

    struct text line = {0};
    add_summary(&line, 1, 0, 0);
    assert_int_equal(write(ends[1], text_string(&line), text_length(&line)), text_length(&line));
    assert_int_equal(poll(&ready, 1, 0), 1);
    assert_int_equal(viewer_update(&viewer), 1);
    assert_eventually(state_of(&viewer, 0) == PROCESS_SILENT);

    close(ends[1]);
    assert_int_equal(state_of(&viewer, 0), PROCESS_GONE);
    assert_true(sources_finished(viewer.sources));
    assert_int_equal(poll(&ready, 1, 0), 0);
    close(ends[0]);
    viewer_close(&viewer);
    text_free(&line);
}

static void a_full_queue_drops_the_oldest_but_no_last_summary(void **state)
{
    (void)state;
    enum {
        MESSAGES = 100,
        LENGTH = QUEUE_MAX_BYTES / 50,
    };
    struct queue queue = QUEUE_EMPTY(queue);
    for (uint64_t sent = 0; sent < MESSAGES; sent++) {
        char *message = memset(nn_allocmsg(LENGTH, 0), 0, LENGTH);
        snprintf(message, LENGTH, "%" PRIu64 " \"last\":%s", sent, sent == 3 ? "true" : "false");
        queue_add(&queue, message, (struct wire_header){.length = LENGTH, .received_ns = sent});
    }
    assert_int_equal(queue.dropped, 51);

    int ends[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    static struct {
        struct wire_header header;
        char bytes[LENGTH];
    } taken;
    for (uint64_t kept = 0; kept < MESSAGES - queue.dropped; kept++) {
        for (size_t got = 0, size = sizeof taken.header + LENGTH; got < size;) {
            queue_write(&queue, ends[0], false);
            got += (size_t)read(ends[1], (char *)&taken + got, size - got);
        }
        assert_int_equal(taken.header.received_ns, kept ? queue.dropped + kept : 3);
        assert_int_equal(strtoul(taken.bytes, NULL, 10), taken.header.received_ns);
    }
    assert_int_equal(queue.bytes, 0);
    close(ends[0]);
    close(ends[1]);
}

int main(int argc, char **argv)
{
    wire_run_if_asked(argc, argv);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_vanished_pid_is_gone_only_if_it_is_ours),
        cmocka_unit_test(a_pipe_is_live_until_it_ends),
        cmocka_unit_test(a_full_queue_drops_the_oldest_but_no_last_summary),
    };
    return cmocka_run_group_tests(tests, make_dir, remove_dir);
}
