/* profview's answer to running out of memory: one line, and exit status 2. */
#pragma once

_Noreturn void must_give_up(void);

/* The value of an allocation, array_push, array_resize or map_put that succeeded. */
#define must(attempt)                    \
    __extension__({                      \
        __auto_type result_ = (attempt); \
        if (!result_)                    \
            must_give_up();              \
        result_;                         \
    })
