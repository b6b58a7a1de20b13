/* profview's answer to running out of memory. */
#include "viewer/base/or_die.h"

#include <stdio.h>
#include <stdlib.h>

void die_out_of_memory(void)
{
    fputs("profview: out of memory\n", stderr);
    exit(2);
}
