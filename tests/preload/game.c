/* A game of 60 frames on the real SDL 2, with a hitch in one. As a program it calls `play`; it is
 * also built as a plugin. It declares what it uses, so that it needs SDL's library alone. */
#include <dlfcn.h>
#include <err.h>
#include <poll.h>
#include <prof.h>
#include <stdint.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

int SDL_Init(uint32_t flags);
void *SDL_CreateWindow(const char *title, int x, int y, int width, int height, uint32_t flags);
void *SDL_CreateRenderer(void *window, int index, uint32_t flags);
void SDL_RenderPresent(void *renderer);
void SDL_Delay(uint32_t ms);
const char *SDL_GetError(void);
void play(const char *how);

enum {
    SDL_VIDEO = 0x20,
    FRAMES = 60,
    HITCH_FRAME = 40,
    HITCH_MS = 300,
};

static void *open_window(void)
{
    void *window = SDL_CreateWindow("game", 0, 0, 32, 32, 0);
    void *renderer = window ? SDL_CreateRenderer(window, -1, 0) : NULL;
    if (!renderer)
        errx(1, "%s", SDL_GetError());
    return renderer;
}

void play(const char *how)
{
    SDL_Init(SDL_VIDEO);
    void *renderer = open_window(), *second = strcmp(how, "two_windows") ? NULL : open_window();
    void (*present)(void *) = SDL_RenderPresent;
    if (strcmp(how, "looked_up") == 0)
        present =
            (void (*)(void *))dlsym(dlopen("libSDL2-2.0.so.0", RTLD_NOW), "SDL_RenderPresent");
    struct pollfd network = {eventfd(0, 0), POLLIN, 0};

    for (int frame = 0; frame <= FRAMES; frame++) {
        PROF_BEGIN("Update");
        poll(&network, 1, 0);
        poll(&network, 1, 1);
        if (frame == HITCH_FRAME)
            usleep(HITCH_MS * 1000);
        PROF_END();
        present(renderer);
        if (second)
            present(second);
        SDL_Delay(5);
        if (strcmp(how, "marks_every_other") == 0 && frame % 2 == 0)
            prof_frame();
    }
}

int main(int argc, char **argv)
{
    play(argc > 1 ? argv[1] : "");
}
