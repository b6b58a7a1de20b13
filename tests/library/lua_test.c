/* The Lua hook of examples/lua, with real Lua on a fake clock. */
#include "examples/lua/profile_lua.h"
#include "libprof/base/loss.h"
#include "tests/library/fake_machine.h"

#include <lauxlib.h>
#include <lualib.h>

static lua_State *lua;
static const struct figures *figures;

static int work(lua_State *caller)
{
    machine_work((uint64_t)luaL_checkinteger(caller, 1) * MS);
    return 0;
}

static int fail_in_scope(lua_State *caller)
{
    PROF_SCOPE("Native");
    machine_work(MS);
    return luaL_error(caller, "failed");
}

/* Defines the script's functions before the hook is set, so that the chunk has no row. */
static void load_as(const char *chunk_name, const char *script)
{
    lua = luaL_newstate();
    luaL_openlibs(lua);
    lua_register(lua, "work", work);
    lua_register(lua, "fail_in_scope", fail_in_scope);
    assert_int_equal(luaL_loadbuffer(lua, script, strlen(script), chunk_name), LUA_OK);
    assert_int_equal(lua_pcall(lua, 0, 0, 0), LUA_OK);
    profile_lua_start(lua);
}

static void load(const char *script)
{
    load_as("=s", script);
}

/* Calls the script's update(). Time that passes after that must not go to the script. */
static void update(int times, int status)
{
    for (int i = 0; i < times; i++) {
        lua_getglobal(lua, "update");
        assert_int_equal(lua_pcall(lua, 0, 0, 0), status);
        profile_lua_sync(lua);
        assert_int_equal(prof_depth(), 0);
        lua_settop(lua, 0);
        machine_work(100 * MS);
    }
}

static void publish(void)
{
    figures = machine_publish();
    for (size_t i = 0; i < COUNT_OF(losses); i++)
        assert_int_equal(losses[i], 0);
}

#define assert_row(path, calls, ms)                                               \
    do {                                                                          \
        assert_near(machine_row(figures, path)->in[SPAN_RUN].count, calls, 0);    \
        assert_near(machine_row(figures, path)->in[SPAN_RUN].total_ms, ms, 1e-6); \
    } while (0)

MACHINE_TEST(a_suspended_coroutine_gains_no_time)
{
    load("local function wait() coroutine.yield() end\n"
         "local function patrol() while true do work(1); wait() end end\n"
         "local function hud() work(5) end\n"
         "function update() co = co or coroutine.create(function() patrol() end)\n"
         "    coroutine.resume(co); hud() end");
    update(10, LUA_OK);
    publish();
    assert_row("/update s", 10, 60);
    assert_row("/update s/hud s", 10, 50);
    assert_row("/update s/coroutine.resume", 10, 10);
    assert_row("/Coroutines/s:4/patrol s", 0, 10);
    assert_row("/Coroutines/s:4/patrol s/work", 10, 10);
    assert_row("/Coroutines/s:4/patrol s/wait s", 9, 0);
    assert_int_equal(figures->rows.count, 11);
}

MACHINE_TEST(coroutines_nest_and_end)
{
    load("function inner() work(1); coroutine.yield(); work(2) end\n"
         "function outer() local step = coroutine.wrap(inner)\n"
         "    step(); work(4); coroutine.yield(); step(); work(8) end\n"
         "function update() local co = coroutine.create(outer)\n"
         "    for i = 1, 3 do assert(coroutine.resume(co) == (i < 3)); work(16) end end");
    update(2, LUA_OK);
    publish();
    assert_row("/Coroutines/inner s", 2, 6);
    assert_row("/Coroutines/outer s", 2, 24);
    assert_row("/Coroutines/outer s/(wrapped coroutine)", 4, 0);
    assert_row("/update s/coroutine.resume", 6, 30);
    assert_row("/update s/work", 6, 96);
}

MACHINE_TEST(an_error_ends_the_calls_that_it_leaves)
{
    load("function closer() work(2) end\n"
         "function deep() fail_in_scope() end\n"
         "function risky() local x <close> = setmetatable({}, {__close = closer}); deep() end\n"
         "function update() pcall(risky); work(4); deep() end");
    update(3, LUA_ERRRUN);
    publish();
    assert_row("/update s", 3, 24);
    assert_row("/update s/pcall/risky s/deep s/fail_in_scope/Native", 3, 3);
    assert_row("/update s/pcall/closer s", 3, 6);
    assert_row("/update s/work", 3, 12);
    assert_row("/update s/deep s", 3, 3);
}

MACHINE_TEST(errors_in_coroutines_are_caught_inside_outside_or_by_the_host)
{
    load("function risky() coroutine.yield(); work(1); error('no') end\n"
         "function careful() pcall(risky); work(2) end\n"
         "function update() for _, body in next, {risky, careful} do\n"
         "        local co = coroutine.create(body)\n"
         "        coroutine.resume(co); work(4); coroutine.resume(co) end\n"
         "    local step = coroutine.wrap(risky); step(); step() end");
    lua_gc(lua, LUA_GCSTOP);
    update(2, LUA_ERRRUN);
    publish();
    assert_row("/Coroutines/risky s", 4, 4);
    assert_row("/Coroutines/careful s/pcall/risky s", 2, 2);
    assert_row("/Coroutines/careful s/work", 2, 4);
    assert_row("/update s", 2, 26);
}

MACHINE_TEST(a_tail_call_takes_its_callers_place)
{
    load("function last() return work(1) end\n"
         "function count(n) if n == 0 then return last() end return count(n - 1) end\n"
         "function update() count(99999); work(2) end");
    update(1, LUA_OK);
    publish();
    assert_row("/update s/count s", 100000, 0);
    assert_row("/update s/last s/work", 1, 1);
    assert_row("/update s/work", 1, 2);
    assert_int_equal(figures->rows.count, 5);
}

MACHINE_TEST(deep_recursion_is_one_row)
{
    load("function down(n) if n > 1 then down(n - 1) else work(1); error('no') end end\n"
         "function update() pcall(down, 1000); work(2) end");
    update(1, LUA_OK);
    publish();
    assert_row("/update s/pcall/down s", 1000, 1);
    assert_row("/update s/work", 1, 2);
}

/* The collector runs in the main state and in a coroutine, and addresses are used again. */
MACHINE_TEST(abandoned_coroutines_end_when_they_are_collected)
{
    load("function idler() work(1); coroutine.yield() end\n"
         "function spawn() for i = 1, 500 do local co = coroutine.create(idler)\n"
         "    coroutine.resume(co); if i % 2 == 0 then coroutine.close(co) end end\n"
         "    collectgarbage(); work(2) end\n"
         "function update() spawn(); coroutine.wrap(spawn)(); collectgarbage() end");
    update(1, LUA_OK);
    int kilobytes = lua_gc(lua, LUA_GCCOUNT);
    update(4, LUA_OK);
    publish();
    assert_row("/Coroutines/idler s", 5000, 5000);
    assert_row("/Coroutines/idler s/coroutine.yield", 5000, 0);
    assert_row("/Coroutines/spawn s/work", 5, 10);
    assert_row("/update s/spawn s/work", 5, 10);
    assert_true(lua_gc(lua, LUA_GCCOUNT) < 2 * kilobytes);
}

MACHINE_TEST(the_host_resumes_a_coroutine_and_closes_the_state)
{
    load("function patrol() while true do work(1); coroutine.yield() end end");
    lua_State *coroutine = lua_newthread(lua);
    lua_getglobal(coroutine, "patrol");
    for (int i = 0, results; i < 3; i++) {
        PROF_SCOPE("Script");
        assert_int_equal(lua_resume(coroutine, lua, 0, &results), LUA_YIELD);
        profile_lua_sync(lua);
        machine_work(2 * MS);
    }
    lua_close(lua);
    publish();
    assert_row("/Script", 3, 9);
    assert_row("/Coroutines/patrol s", 1, 3);
}

MACHINE_TEST(closures_share_a_row_which_has_no_folder_or_line)
{
    load_as("@/game/ai/guard.lua", "function make(ms) return function() work(ms) end end\n"
                                   "function update() local a, b = make(1), make(2); a(); b() end");
    update(2, LUA_OK);
    publish();
    assert_row("/update guard.lua/a guard.lua", 4, 6);
    assert_int_equal(figures->rows.count, 4);
}

MACHINE_TEST(two_functions_of_one_name_have_two_rows_and_slashes_make_none)
{
    load_as("=a/b", "local cat = {step = function() work(1) end}\n"
                    "local dog = {step = function() work(2) end}\n"
                    "function update() cat.step(); dog.step() end");
    update(2, LUA_OK);
    publish();
    assert_row("/update a∕b/step a∕b", 2, 2);
    assert_row("/update a∕b/step a∕b:2", 2, 4);
}

MACHINE_TEST(a_pause_leaves_the_calls_in_step)
{
    load("function patrol() while true do work(1); coroutine.yield() end end\n"
         "function update() step = step or coroutine.wrap(patrol); step(); pcall(error) end");
    for (int i = 0; i < 5; i++) {
        prof_enable(i % 2 == 0);
        update(1, LUA_OK);
    }
    publish();
    assert_row("/update s", 3, 3);
    assert_row("/Coroutines/patrol s/work", 3, 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_suspended_coroutine_gains_no_time),
        cmocka_unit_test(coroutines_nest_and_end),
        cmocka_unit_test(an_error_ends_the_calls_that_it_leaves),
        cmocka_unit_test(errors_in_coroutines_are_caught_inside_outside_or_by_the_host),
        cmocka_unit_test(a_tail_call_takes_its_callers_place),
        cmocka_unit_test(deep_recursion_is_one_row),
        cmocka_unit_test(abandoned_coroutines_end_when_they_are_collected),
        cmocka_unit_test(the_host_resumes_a_coroutine_and_closes_the_state),
        cmocka_unit_test(closures_share_a_row_which_has_no_folder_or_line),
        cmocka_unit_test(two_functions_of_one_name_have_two_rows_and_slashes_make_none),
        cmocka_unit_test(a_pause_leaves_the_calls_in_step),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
