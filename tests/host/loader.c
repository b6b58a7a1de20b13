/* A program that loads and unloads the plugin that PLUGIN names. It is built with the library and
 * without. */
#include "tests/host/scenario.h"

#include <dlfcn.h>

static int loads;

/* On a thread that ends when the plugin has gone. */
static void *load_and_unload(void *unused)
{
    void *plugin = dlopen(getenv("PLUGIN"), RTLD_NOW);
    CHECK(plugin);
    void (*run)(bool) = (void (*)(bool))dlsym(plugin, "plugin_run");
    CHECK(run);
    run(++loads == 100);
    CHECK(dlclose(plugin) == 0);
    return unused;
}

SCENARIO(reloads_a_plugin)
{
    while (loads < 100) {
        on_threads(1, load_and_unload);
        if (loads == 50)
            await_tick();
    }
}

/* Only then does a rebuilt plugin run its new code. */
SCENARIO(unloads_a_plugin)
{
    for (int i = 0; i < 2; i++) {
        load_and_unload(NULL);
        CHECK(!dlopen(getenv("PLUGIN"), RTLD_NOW | RTLD_NOLOAD));
    }
}

SCENARIO(loads_nanomsg_late)
{
    start_profiling();
    /* These would take the place of a plugin's own functions with the same names. */
    CHECK(!dlsym(RTLD_DEFAULT, "nn_socket") && !dlsym(RTLD_DEFAULT, "cJSON_Parse"));
    void *plugin = dlopen(getenv("PLUGIN"), RTLD_NOW | RTLD_GLOBAL);
    CHECK(plugin);
    for (int i = 0; i < 2; i++) {
        CHECK(((int (*)(void))dlsym(plugin, "plugin_echo"))() == sizeof "hello");
        await_tick();
    }
}
