/* Swaps 31 times with the real EGL, whose functions it looks up as a loader of OpenGL does. There
 * is no display, so each swap fails; but it must fail as it does unprofiled. With -DTOOLKIT this is
 * instead a library that swaps inside a present call of its own, as SDL would with a display. */
#include <dlfcn.h>
#include <err.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

enum {
    EGL_BAD_DISPLAY = 0x3008
};

int SDL_GL_SwapWindow(unsigned (*swap)(void *, void *));

#ifdef TOOLKIT
int SDL_GL_SwapWindow(unsigned (*swap)(void *, void *))
{
    return swap(NULL, NULL) != 0;
}
#else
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
        bool swapped = strcmp(argv[1], "toolkit") ? swap(NULL, NULL) : SDL_GL_SwapWindow(swap);
        if (swapped || last_error() != EGL_BAD_DISPLAY)
            errx(1, "the swap has not reached EGL");
        usleep(2000);
    }
}
#endif
