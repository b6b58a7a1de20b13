// Loads the plugins that it is given, one after another at the same path, and computes in each.
#include <cstdio>
#include <dlfcn.h>
#include <fstream>
#include <prof.h>
#include <string>

#include "tests/host/compute.h"

namespace game
{
template <class Item> struct Pool {
    NAMED static std::string fill(Item /*unused*/)
    {
        COMPUTE_US(100000);
        return {};
    }
};

namespace
{
template <int Size> NAMED std::pair<int, int> sort(const char * /*unused*/)
{
    COMPUTE_US(100000);
    return {Size, 0};
}
} // namespace

struct Vector {
    NAMED Vector &operator/=(float /*unused*/)
    {
        COMPUTE_US(100000);
        return *this;
    }
};
} // namespace game

int main(int count, char **plugins)
{
    PROF_SCOPE("/Names");
    while (std::ifstream("/proc/self/timers").peek() == EOF && std::ifstream("/proc/self/timers"))
        COMPUTE_US(1000); // until the sampler has started
    game::Pool<float>::fill(1);
    game::sort<3>("");
    game::Vector() /= 2;
    []() NAMED { COMPUTE_US(100000); }();
    for (int i = 1; i < count; i++) {
        void *plugin =
            rename(plugins[i], "plugin.so") == 0 ? dlopen("./plugin.so", RTLD_NOW) : nullptr;
        if (!plugin)
            return 1;
        PROF_SCOPE_OF(prof_lookup(plugins[i]));
        reinterpret_cast<void (*)(long)>(dlsym(plugin, "run"))(200000);
        dlclose(plugin);
    }
}
