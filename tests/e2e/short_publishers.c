/* short_publishers SOCKET WORKERS [rudely|wrongly]: sends each line of its input to a viewer's
 * socket as a short-lived program would: after a probe, on a connection of its own, which it
 * half-closes and waits for the viewer to close. Fails if a connection is refused.
 *   rudely:  goes on until the socket is gone, and hangs up at any point, as killed programs do
 *   wrongly: gives each message a type that nanomsg does not know */
#include <endian.h>
#include <err.h>
#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MAX_LINES = 20000,
    GREETING_BYTES = 8,
    HEADER_BYTES = 9,
    ALL_STEPS = 7,
};

static struct sockaddr_un address = {.sun_family = AF_UNIX};
static bool rudely, wrongly;

/* Like nanomsg, it does not wait for room in the listener's backlog. */
static int dial(void)
{
    int connection = socket(AF_UNIX, SOCK_STREAM, 0);
    if (connection < 0)
        err(EXIT_FAILURE, "socket");
    struct timeval at_once = {.tv_usec = 1}, never = {0};
    setsockopt(connection, SOL_SOCKET, SO_SNDTIMEO, &at_once, sizeof at_once);
    if (connect(connection, (void *)&address, sizeof address) != 0 && (!rudely || errno != EAGAIN))
        err(EXIT_FAILURE, "connect");
    setsockopt(connection, SOL_SOCKET, SO_SNDTIMEO, &never, sizeof never);
    return connection;
}

/* Hangs up after so many steps. */
static void publish(const char *line, unsigned steps)
{
    close(dial());
    int connection = dial();
    char greeting[GREETING_BYTES], header[HEADER_BYTES] = {wrongly ? 9 : 1};
    size_t length = strlen(line);
    memcpy(header + 1, &(uint64_t){htobe64(length)}, sizeof(uint64_t));
    if (steps > 0)
        send(connection, "\0SP\0\0\x20\0\0", GREETING_BYTES, MSG_NOSIGNAL);
    if (steps > 1)
        recv(connection, greeting, sizeof greeting, MSG_WAITALL);
    if (steps > 2)
        send(connection, header, sizeof header, MSG_NOSIGNAL);
    if (steps > 3)
        send(connection, line, steps > 4 ? length : length / 2, MSG_NOSIGNAL);
    if (steps > 5)
        shutdown(connection, SHUT_WR);
    if (steps > 6)
        recv(connection, greeting, 1, 0);
    close(connection);
}

int main(int argc, char **argv)
{
    if (argc < 3)
        errx(EXIT_FAILURE, "usage: short_publishers SOCKET WORKERS [rudely|wrongly]");
    rudely = argc > 3 && strcmp(argv[3], "rudely") == 0;
    wrongly = argc > 3 && strcmp(argv[3], "wrongly") == 0;
    snprintf(address.sun_path, sizeof address.sun_path, "%s", argv[1]);
    size_t workers = strtoul(argv[2], NULL, 10), count = 0;
    static char *lines[MAX_LINES];
    while (count < MAX_LINES && getline(&lines[count], &(size_t){0}, stdin) > 0)
        count++;

    for (size_t worker = 0; count && worker < workers; worker++) {
        if (fork() != 0)
            continue;
        for (size_t i = worker; rudely; i++)
            publish(lines[i % count], (unsigned)(i / workers) % (ALL_STEPS + 1));
        for (size_t i = worker; i < count; i += workers)
            publish(lines[i], ALL_STEPS);
        _exit(EXIT_SUCCESS);
    }
    bool failed = false;
    for (int status; wait(&status) > 0;)
        failed |= status != 0;
    return failed;
}
