/* What the sampler's signal needs of a thread's stacks. `profview run` guards the same. */
#pragma once

enum {
    LEAST_SIGNAL_STACK_BYTES = 8 << 10, /* of one that the program has set */

    /* How far below its top a stack is measured, and then read unchecked. A thread's may have other
     * memory just below it, which may go. */
    FIRST_THREAD_REACH = 8 << 20,
    THREAD_REACH = 256 << 10,
};
