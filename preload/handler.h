/* Guesses whether the calling thread is in a signal handler. */
#pragma once

enum handler_guess {
    HANDLER_NONE,
    HANDLER_POSSIBLE, /* one has asked that its signal not be blocked while it runs */
    HANDLER_LIKELY,   /* one has its signal blocked */
};

/* It takes many system calls, and leaves errno as it was. */
enum handler_guess handler_guess(void);
