// A plugin whose scope is in a method that is defined in its class, which it exports.
#include <prof.h>

struct __attribute__((visibility("default"))) Game {
    static int update()
    {
        PROF_FUNCTION();
        PROF_SCOPE("/Plugin");
        return 0;
    }
};

extern "C" void plugin_run(bool)
{
    Game::update();
}
