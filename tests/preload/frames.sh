#!/usr/bin/env bash
# profview run counts a frame for each present of the real SDL and EGL, however the program gets it.

# shellcheck source=tests/preload/lib.sh
source "$SOURCE_DIR/tests/preload/lib.sh"
export SDL_VIDEODRIVER=dummy SDL_RENDER_DRIVER=software
export ASAN_OPTIONS=detect_leaks=0 # these programs never close their windows

if has_library libEGL.so.1; then
    build toolkit.so swaps.c -DTOOLKIT -shared -fPIC
    build swaps swaps.c ./toolkit.so -ldl
    profile by_toolkit ./swaps toolkit
    profile by_dlsym ./swaps dlsym
    profile by_get_proc_address ./swaps eglGetProcAddress
    finish
    expect_run by_toolkit 'frames == [30] and row("/SDL_GL_SwapWindow").count == 30'
    expect_run by_dlsym 'frames == [30] and row("/sleep").idle'
    expect_run by_get_proc_address 'frames == [30] and row("/eglSwapBuffers").count == 30'
fi

has_library libSDL2-2.0.so.0 || exit 0
sdl=(-l:libSDL2-2.0.so.0 -ldl)
build game game.c -DPROF_DISABLE "${sdl[@]}"
build game.so game.c -DPROF_DISABLE -shared -fPIC "${sdl[@]}"
build plugin_host plugin_host.c -ldl
build scoped game.c "${sdl[@]}" "$BUILD_DIR/libprof/.libs/libprof.so"
build scoped_static game.c "${sdl[@]}" "$BUILD_DIR/libprof/libprof.a" -lm -Wl,--gc-sections -s

profile linked ./game
profile looked_up ./game looked_up
profile two_windows ./game two_windows
profile plugin ./plugin_host ./game.so
profile scopes_alone ./scoped
profile own_frames ./scoped marks_every_other
profile own_static ./scoped_static marks_every_other
finish

for name in linked looked_up two_windows plugin; do
    expect_run "$name" 'frames == [60] and row("/SDL_Delay").idle and lagged_in("/blocked in sleep")'
done
expect_run scopes_alone 'frames == [60] and row("/SDL_Delay").idle and lagged_in("/Update")'
expect_run own_frames 'frames == [30] and lagged_in("/Update")'
expect_run own_static 'frames == [30] and lagged_in("/Update")'
