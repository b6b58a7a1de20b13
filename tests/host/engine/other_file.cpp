// It has a site before those of the header, which the main file has not.
#include <prof.h>

static void comes_first()
{
    PROF_SCOPE("/First");
}

#include "tests/host/engine/shared.h"

void run_other_file()
{
    comes_first();
    stream_assets(200);
    System<Wind>().update();
}
