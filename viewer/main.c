/* profview: shows, reports, relays and records what profiled programs publish. */
#include "viewer/cmd/command.h"

#include <errno.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    enum status status = command_main(argc, argv);
    if (fflush(stdout) != 0)
        status = command_error("cannot write to standard output: %s", strerror(errno));
    else if (ferror(stdout) && status != STATUS_ERROR)
        status = command_error("cannot write to standard output");
    return (int)status;
}
