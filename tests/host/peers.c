/* Programs that play their own subscriber, and play it badly. */
#include "tests/host/scenario.h"

#include <sys/socket.h>
#include <sys/un.h>

/* nanomsg's greeting, from a SUB socket. */
static const char greeting[8] = {0, 'S', 'P', 0, 0, 0x21, 0, 0};

static int listen_in_folder(void)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX, .sun_path = "dir/own.sock"};
    int listener = socket(AF_UNIX, SOCK_STREAM, 0);
    CHECK(bind(listener, (struct sockaddr *)&address, sizeof address) == 0);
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
