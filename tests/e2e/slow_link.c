/* slow_link PORT BYTES-A-SECOND: a slow way to that port on loopback, for one connection at a time.
 * It prints its own address. */
#include <err.h>
#include <netinet/in.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    STEPS_A_SECOND = 20
};

static void carry(int near, int far, size_t step_bytes)
{
    static char bytes[1 << 20];
    struct pollfd ends[] = {{near, POLLIN, 0}, {far, POLLIN, 0}};
    while (poll(ends, 2, -1) > 0) {
        for (int i = 0; i < 2; i++) {
            if (!ends[i].revents)
                continue;
            ssize_t length = read(ends[i].fd, bytes, step_bytes % sizeof bytes);
            if (length <= 0 || send(ends[!i].fd, bytes, (size_t)length, MSG_NOSIGNAL) != length)
                return;
        }
        poll(NULL, 0, 1000 / STEPS_A_SECOND);
    }
}

int main(int argc, char **argv)
{
    if (argc != 3)
        errx(EXIT_FAILURE, "usage: slow_link PORT BYTES-A-SECOND");
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    if (listener < 0 || bind(listener, (void *)&address, size) != 0 || listen(listener, 1) != 0 ||
        getsockname(listener, (void *)&address, &size) != 0)
        err(EXIT_FAILURE, "cannot listen");
    fprintf(stderr, "tcp://127.0.0.1:%u\n", ntohs(address.sin_port));

    address.sin_port = htons((uint16_t)strtoul(argv[1], NULL, 10));
    for (int near; (near = accept(listener, NULL, NULL)) >= 0; close(near)) {
        int far = socket(AF_INET, SOCK_STREAM, 0);
        if (far < 0 || connect(far, (void *)&address, size) != 0)
            err(EXIT_FAILURE, "cannot connect");
        carry(near, far, strtoul(argv[2], NULL, 10) / STEPS_A_SECOND);
        close(far);
    }
    return EXIT_FAILURE;
}
