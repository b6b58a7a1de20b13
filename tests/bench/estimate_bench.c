/* The library's estimate of its own cost, against the cost measured from outside. It asks the
 * collector directly, so it links the inner library. */
#include "libprof/collect/collector.h"
#include "tests/bench/real_frame.h"

#include <err.h>

#ifdef HAVE_LUA
#include <lauxlib.h>
#include <lualib.h>
#endif

static double estimate_ns(void)
{
    struct summary *summary = collector_summarize(USE_REPORT);
    if (!summary)
        errx(2, "no memory for a summary");
    double ns = (double)summary->cost_ns[SPAN_RUN];
    summary_free(summary);
    return ns;
}

static void show(const char *what, double estimated_ns, double measured_ns)
{
    double ratio = estimated_ns / measured_ns;
    bench_result(what, ratio, "x", ratio < 1 ? BENCH_AT_LEAST : BENCH_AT_MOST, ratio < 1 ? 0.5 : 2);
}

static void compare_frames(const char *what, size_t walk_mb, size_t frames)
{
    double before_ns = 0;
    for (size_t frame = 0; frame < 2 * frames; frame++) {
        before_ns = frame == frames ? estimate_ns() : before_ns;
        frame_run(&bare_frame, frame % frames, walk_mb);
        frame_run(&reads_frame, frame % frames, walk_mb);
        frame_run(&scopes_frame, frame % frames, walk_mb);
    }
    double ticks = frame_mean_ticks(&scopes_frame, frames) - frame_mean_ticks(&bare_frame, frames);
    show(what, (estimate_ns() - before_ns) / (double)frames, ticks / counter_ticks_per_ns());
}

static double cpu_ns(void)
{
    return bench_seconds(CLOCK_THREAD_CPUTIME_ID) * 1e9;
}

static void compare_tight_loop(void)
{
    double before_ns = estimate_ns(), start_ns = cpu_ns();
    for (int i = 0; i < 10000; i++)
        scope_alone_batch();
    double measured_ns = cpu_ns() - start_ns;
    show("a tight loop", estimate_ns() - before_ns, measured_ns);
}

static void *serve_one(void *in_request)
{
    if (*(int *)in_request) {
        PROF_REQUEST("/GET");
    }
    return NULL;
}

static void compare_thread_each(void)
{
    double before_ns = estimate_ns(), seconds[2];
    bench_threads(serve_one, 2, seconds);
    show("a thread for each request", (estimate_ns() - before_ns) / BENCH_THREADS,
         (seconds[1] - seconds[0]) * 1e9);
}

#ifdef HAVE_LUA
/* As docs/api.md describes it. */
static void hook(lua_State *lua, lua_Debug *call)
{
    if (call->event != LUA_HOOKCALL)
        prof_end();
    if (call->event != LUA_HOOKRET) {
        lua_getinfo(lua, "n", call);
        prof_begin(prof_lookup(call->name));
    }
}

static double run_lua_ns(lua_Hook with)
{
    lua_State *lua = luaL_newstate();
    lua_sethook(lua, with, LUA_MASKCALL | LUA_MASKRET, 0);
    double start_ns = cpu_ns();
    bool failed = luaL_dostring(lua, "local function add(a, b) return a + b end "
                                     "local function fib(n) "
                                     "  if n < 2 then return n end "
                                     "  local sum = add(fib(n - 1), fib(n - 2)) "
                                     "  return sum "
                                     "end "
                                     "fib(30)");
    double ns = cpu_ns() - start_ns;
    if (failed)
        errx(2, "%s", lua_tostring(lua, -1));
    lua_close(lua);
    return ns;
}

static void compare_lua(void)
{
    double before_ns = estimate_ns(), measured_ns = run_lua_ns(hook) - run_lua_ns(NULL);
    show("a Lua hook, against Lua with no hook", estimate_ns() - before_ns, measured_ns);
}
#endif

int main(void)
{
    setenv("PROF_DIR", "/nonexistent", true);
    bench_heading("The estimate of the cost, over the measured cost");
    frame_shuffle();
    compare_frames("500 sites once a frame, after a 4 MB walk", 4, MOST_FRAMES);
    compare_frames("after a 128 MB walk", MOST_WALK_MB, 501);
    compare_tight_loop();
    compare_thread_each();
#ifdef HAVE_LUA
    compare_lua();
#endif
    return 0;
}
