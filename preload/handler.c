/* Guesses whether the calling thread is in a signal handler, by its mask of signals. */
#include "preload/handler.h"

#include <errno.h>
#include <signal.h>
#include <stddef.h>

enum handler_guess handler_guess(void)
{
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    int error = errno;
    enum handler_guess guess = HANDLER_NONE;
    for (int number = 1; number < NSIG && guess != HANDLER_LIKELY; number++) {
        struct sigaction action;
        if (sigaction(number, NULL, &action) != 0 || action.sa_handler == SIG_DFL ||
            action.sa_handler == SIG_IGN)
            continue;
        if (sigismember(&blocked, number))
            guess = HANDLER_LIKELY;
        else if (action.sa_flags & SA_NODEFER)
            guess = HANDLER_POSSIBLE;
    }
    errno = error;
    return guess;
}
