/* profview's answer to running out of memory: one line, and exit status 2. */
#pragma once

_Noreturn void die_out_of_memory(void);

/* The value of an allocation, array_push, array_resize or map_put that succeeded. */
#define or_die(attempt)                  \
    __extension__({                      \
        __auto_type result_ = (attempt); \
        if (!result_)                    \
            die_out_of_memory();         \
        result_;                         \
    })
