/* Programs that play their own subscriber, and play it badly. */
#include "tests/host/scenario.h"

#include <glob.h>
#include <sys/socket.h>
#include <sys/un.h>

/* nanomsg's greeting, from a SUB socket. */
static const char greeting[8] = {0, 'S', 'P', 0, 0, 0x21, 0, 0};

static const struct sockaddr_un own_address = {.sun_family = AF_UNIX, .sun_path = "dir/own.sock"};

static int listen_in_folder(void)
{
    int listener = socket(AF_UNIX, SOCK_STREAM, 0);
    CHECK(bind(listener, (const struct sockaddr *)&own_address, sizeof own_address) == 0);
    CHECK(listen(listener, 10) == 0);
    return listener;
}

/* Passes over the probes, which say nothing. */
static int accept_publisher(int listener)
{
    for (;;) {
        char theirs[sizeof greeting];
        int link = accept(listener, NULL, NULL);
        if (recv(link, theirs, sizeof theirs, MSG_WAITALL) == sizeof theirs &&
            send(link, greeting, sizeof greeting, MSG_NOSIGNAL) == sizeof greeting)
            return link;
        close(link);
    }
}

static void read_to_the_end(int link)
{
    char bytes[4096];
    while (read(link, bytes, sizeof bytes) > 0)
        continue;
}

/* nanomsg answers both with a failed assertion: a message to a publisher, and one of no known type.
 */
SCENARIO(has_a_peer_that_sends)
{
    int listener = listen_in_folder();
    work(100);
    for (char type = 1; type <= 2; type++) {
        int link = accept_publisher(listener);
        const char message[] = {type, 0, 0, 0, 0, 0, 0, 0, 1, 'x'};
        send(link, message, sizeof message, MSG_NOSIGNAL);
        read_to_the_end(link);
    }
    close(listener);
    await_tick();
}

/* It neither reads nor closes, so the receipt for the last summary never comes. */
SCENARIO(has_a_peer_that_hangs)
{
    int listener = listen_in_folder();
    work(100);
    accept_publisher(listener);
    exit(0);
}

/* Nothing else in this program uses epoll. */
static bool nanomsg_is_running(void)
{
    glob_t found;
    bool running = false;
    CHECK(glob("/proc/self/task/*/fd/*", 0, NULL, &found) == 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        char target[64] = "";
        running |= readlink(found.gl_pathv[i], target, sizeof target - 1) > 0 &&
                   strstr(target, "[eventpoll]");
    }
    globfree(&found);
    return running;
}

/* The queue of a suspended viewer fills up in time. Dialling it would make exit wait. */
SCENARIO(has_a_peer_with_a_full_queue)
{
    int listener = listen_in_folder(), link;
    do
        link = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0);
    while (connect(link, (const struct sockaddr *)&own_address, sizeof own_address) == 0);
    CHECK(errno == EAGAIN);
    work(100);
    await_line("output.jsonl");
    CHECK(!nanomsg_is_running());
    close(listener);
}
