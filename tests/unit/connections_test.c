/* How long a relay waits for a peer that reads slowly, or not at all. */
#include "viewer/source/wire/connections.h"

#include "tests/support/unit.h"
#include "viewer/source/monotonic.h"

#include <netinet/in.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* Both ends are in this process, so each counts as the other's fellow peer. */
static void connect_pair(int *sender, int *reader)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    *reader = socket(AF_INET, SOCK_STREAM, 0);
    assert_true(listener >= 0 && *reader >= 0);
    assert_int_equal(bind(listener, (void *)&address, size), 0);
    assert_int_equal(listen(listener, 1), 0);
    assert_int_equal(getsockname(listener, (void *)&address, &size), 0);
    assert_int_equal(connect(*reader, (void *)&address, size), 0);
    *sender = accept(listener, NULL, NULL);
    setsockopt(*sender, SOL_SOCKET, SO_SNDBUF, &(int){CONNECTION_ROOM_BYTES}, sizeof(int));
    close(listener);
}

static void *read_slowly(void *reader)
{
    static char bytes[1 << 20];
    while (read(*(int *)reader, bytes, sizeof bytes) > 0)
        poll(NULL, 0, 100);
    return NULL;
}

static bool has_room(int sender)
{
    return poll(&(struct pollfd){.fd = sender, .events = POLLOUT}, 1, 0) > 0;
}

static void fill(int sender)
{
    static const char bytes[CONNECTION_ROOM_BYTES];
    while (send(sender, bytes, sizeof bytes, MSG_DONTWAIT) > 0)
        continue;
}

static void a_viewer_that_stops_reading_is_left_behind_even_if_alone(void **state)
{
    (void)state;
    int sender, reader;
    connect_pair(&sender, &reader);
    pid_t holder = fork();
    assert_true(holder >= 0);
    if (holder == 0) {
        poll(NULL, 0, 60000);
        _exit(0);
    }
    close(reader);

    do {
        fill(sender);
        connections_await_room(PEER_VIEWER);
    } while (has_room(sender) && connections_count());
    assert_int_equal(connections_count(), 1);

    kill(holder, SIGKILL);
    waitpid(holder, NULL, 0);
    close(sender);
}

static void a_slow_peer_is_waited_for_at_first_but_not_for_ever(void **state)
{
    (void)state;
    int sender, reader;
    pthread_t thread;
    connect_pair(&sender, &reader);
    assert_int_equal(connections_count(), 2);
    assert_int_equal(pthread_create(&thread, NULL, read_slowly, &reader), 0);

    uint64_t began_ns = monotonic_ns();
    for (bool left_behind = false; !left_behind;) {
        assert_false(monotonic_elapsed(60000, began_ns));
        fill(sender);
        connections_await_room(PEER_COLLECTOR); /* so that only its budget can end the wait */
        left_behind = !has_room(sender);
    }
    assert_true(monotonic_elapsed(4000, began_ns));

    close(sender);
    pthread_join(thread, NULL);
    close(reader);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_viewer_that_stops_reading_is_left_behind_even_if_alone),
        cmocka_unit_test(a_slow_peer_is_waited_for_at_first_but_not_for_ever),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
