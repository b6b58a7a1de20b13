#include <prof.h>
#include <unistd.h>

int main(void)
{
    for (;; prof_frame()) {
        PROF_SCOPE("Update");
        usleep(10000);
    }
}
