/* Swaps 31 times with the real EGL, whose functions it looks up as a loader of OpenGL does. There
 * is no display, so each swap fails; but it must fail as it does unprofiled. */
#include <dlfcn.h>
#include <err.h>
#include <string.h>
#include <unistd.h>

enum {
    EGL_BAD_DISPLAY = 0x3008
};

int main(int argc, char **argv)
{
    void *egl = dlopen("libEGL.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!egl || argc != 2)
        errx(1, "%s", dlerror());
    void *(*look_up)(const char *) = (void *(*)(const char *))dlsym(egl, "eglGetProcAddress");
    int (*last_error)(void) = (int (*)(void))look_up("eglGetError");
    unsigned (*swap)(void *, void *) = (unsigned (*)(void *, void *))(
        strcmp(argv[1], "dlsym") ? look_up("eglSwapBuffers") : dlsym(egl, "eglSwapBuffers"));
    for (int frame = 0; frame <= 30; frame++) {
        if (swap(NULL, NULL) || last_error() != EGL_BAD_DISPLAY)
            errx(1, "the swap has not reached EGL");
        usleep(2000);
    }
}
