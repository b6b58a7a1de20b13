/* C code that an exception passes through, and a function for a particular CPU. */
#include <prof.h>

void call_through_c(void (*callback)(void));

#ifdef __x86_64__
__attribute__((target("arch=nocona")))
#endif
void call_through_c(void (*callback)(void))
{
    PROF_FUNCTION();
    callback();
}
