/* profview's answer to running out of memory. */
#include "viewer/model/must.h"

#include <stdio.h>
#include <stdlib.h>

void must_give_up(void)
{
    fputs("profview: out of memory\n", stderr);
    exit(2);
}
