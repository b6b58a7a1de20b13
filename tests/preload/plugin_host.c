/* Calls `play` in a plugin whose libraries only that plugin can see. */
#include <dlfcn.h>
#include <err.h>

int main(int argc, char **argv)
{
    void *plugin = argc == 2 ? dlopen(argv[1], RTLD_NOW | RTLD_LOCAL) : 0;
    if (!plugin)
        errx(1, "%s", dlerror());
    ((void (*)(const char *))dlsym(plugin, "play"))("");
}
