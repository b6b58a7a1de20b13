/* A program with a malloc of its own, which waits while it holds its lock. A call of it from one of
 * those waits would hang in a real one; here it aborts. */
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <time.h>
#include <unistd.h>

void *__libc_malloc(size_t size);

static __thread volatile bool locked;
static __thread bool interrupted;
static int silent;

void *malloc(size_t size)
{
    if (locked)
        abort();
    locked = true;
    nanosleep(&(struct timespec){.tv_nsec = 1000}, NULL);
    if (interrupted)
        raise(SIGUSR1);
    void *block = __libc_malloc(size);
    locked = false;
    return block;
}

void *calloc(size_t nmemb, size_t size)
{
    void *(*volatile allocate)(size_t) = malloc; /* or the compiler would make this call itself */
    void *block = allocate(nmemb * size);
    return block ? memset(block, 0, nmemb * size) : NULL;
}

/* It looks just like an event loop's wait. */
static void wait_in_handler(int number)
{
    (void)number;
    poll(&(struct pollfd){silent, POLLIN, 0}, 1, 5);
}

int main(void)
{
    silent = eventfd(0, 0);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = wait_in_handler}, NULL);
    interrupted = true;
    for (int i = 0; i < 60; i++) {
        void *volatile block = malloc(1);
        free(block);
    }
}
