/* A plugin with a scope. */
#include <prof.h>

void plugin_run(bool last);

void plugin_run(bool last)
{
    PROF_BEGIN("/Plugin");
    PROF_GAUGE("/Plugin/Gauge", 1);
    prof_tag("plugin", "loaded");
    PROF_END();
    if (last)
        prof_shutdown();
}
