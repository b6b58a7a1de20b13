/* A Lua hook that keeps a scope open for each call on Lua's stack. Each coroutine is a fiber.
 *
 * Errors skip returns, and tail calls have none. So the hook does not pair calls with returns: at
 * every event it ends whatever is open above the caller. */
#include "profile_lua.h"

#include <lauxlib.h>
#include <prof.h>
#include <string.h>

enum {
    MAX_PLACES = 16384, /* libprof has no more rows than this */
    FIRST_ROOM = 8,
    STACK_NEEDED = 8,
};

struct call {
    const void *id; /* Lua's record of the call, which is only compared */
    unsigned depth; /* prof_depth() before it */
};

/* One for the main state and for each coroutine. Its address stands for the fiber: that of the
 * lua_State may be in use again before the finalizer has run. */
struct stack {
    lua_State *lua;
    struct call *calls;
    size_t count, room;
};

struct profiler {
    struct stack *main, *current;
    prof_scope *coroutines;
    unsigned place_count;
};

/* These are userdata, and their user values keep what they point to from the collector. */
enum {
    STACK_THREAD = 1,
    STACK_CALLS,
    STACK_VALUES = STACK_CALLS,
};

enum {
    PROFILER_CURRENT = 1,
    PROFILER_STACKS,    /* by thread, with weak keys */
    PROFILER_FUNCTIONS, /* handles by function, with weak keys */
    PROFILER_PLACES,    /* handles by place in the code, which all closures made there share */
    PROFILER_METATABLE, /* of a stack */
    PROFILER_VALUES = PROFILER_METATABLE,
};

static const char registry_key;

/* Returns the index of the value in Lua's stack. */
static int push_value(lua_State *lua, int which)
{
    lua_rawgetp(lua, LUA_REGISTRYINDEX, &registry_key);
    lua_getiuservalue(lua, -1, which);
    lua_remove(lua, -2);
    return lua_gettop(lua);
}

static struct profiler *profiler_of(lua_State *lua)
{
    lua_rawgetp(lua, LUA_REGISTRYINDEX, &registry_key);
    struct profiler *profiler = lua_touserdata(lua, -1);
    lua_pop(lua, 1);
    return profiler;
}

/* The name under which the table on top holds the function, or NULL. */
static const char *find_in_table(lua_State *lua, int function)
{
    for (lua_pushnil(lua); lua_next(lua, -2); lua_pop(lua, 1))
        if (lua_type(lua, -2) == LUA_TSTRING && lua_rawequal(lua, -1, function))
            return lua_tostring(lua, -2);
    return NULL;
}

/* As in "update" or "string.rep". Lua itself has no name for what C or a tail call has called. */
static const char *find_in_modules(lua_State *lua, int function)
{
    if (lua_getfield(lua, LUA_REGISTRYINDEX, LUA_LOADED_TABLE) != LUA_TTABLE)
        return NULL;
    for (lua_pushnil(lua); lua_next(lua, -2); lua_pop(lua, 1)) {
        if (lua_type(lua, -2) != LUA_TSTRING || !lua_istable(lua, -1))
            continue;
        const char *module = lua_tostring(lua, -2), *name = find_in_table(lua, function);
        if (name && strcmp(module, LUA_GNAME) == 0)
            return name;
        if (name)
            return lua_pushfstring(lua, "%s.%s", module, name);
    }
    return NULL;
}

static prof_scope *make_handle(lua_State *lua, lua_Debug *event, int function)
{
    bool is_c = lua_iscfunction(lua, function);
    const char *name = find_in_modules(lua, function);
    if (!name && is_c && lua_getupvalue(lua, function, 1) && lua_isthread(lua, -1))
        name = "(wrapped coroutine)";
    if (!name && lua_getinfo(lua, "n", event))
        name = event->name;

    if (is_c)
        name = name ? name : "(C function)";
    else if (name)
        name = lua_pushfstring(lua, "%s %s:%d", name, event->short_src, event->linedefined);
    else
        name = lua_pushfstring(lua, "%s:%d", event->short_src, event->linedefined);
    return prof_lookup(luaL_gsub(lua, name, "/", "\\/"));
}

/* What the table has for the key, or NULL. Both are indexes in Lua's stack. */
static prof_scope *cache_get(lua_State *lua, int table, int key)
{
    lua_pushvalue(lua, key);
    lua_rawget(lua, table);
    return lua_touserdata(lua, -1);
}

static void cache_put(lua_State *lua, int table, int key, prof_scope *handle)
{
    lua_pushvalue(lua, key);
    lua_pushlightuserdata(lua, handle);
    lua_rawset(lua, table);
}

/* Lua tells no column, so parameters and upvalues must tell the functions of one line apart. */
static prof_scope *handle_of_place(lua_State *lua, lua_Debug *event, int function)
{
    int places = push_value(lua, PROFILER_PLACES), place = places + 1;
    lua_getinfo(lua, "Su", event);
    if (lua_iscfunction(lua, function))
        lua_pushcfunction(lua, lua_tocfunction(lua, function));
    else
        lua_pushfstring(lua, "%s:%d-%d %d %d", event->short_src, event->linedefined,
                        event->lastlinedefined, event->nparams, event->nups);

    prof_scope *handle = cache_get(lua, places, place);
    if (handle)
        return handle;
    handle = make_handle(lua, event, function);
    struct profiler *profiler = profiler_of(lua);
    if (profiler->place_count < MAX_PLACES) {
        profiler->place_count++;
        cache_put(lua, places, place, handle);
    }
    return handle;
}

static prof_scope *handle_of(lua_State *lua, lua_Debug *event)
{
    int functions = push_value(lua, PROFILER_FUNCTIONS), function = functions + 1;
    lua_getinfo(lua, "f", event);
    prof_scope *handle = cache_get(lua, functions, function);
    if (!handle) {
        handle = handle_of_place(lua, event, function);
        cache_put(lua, functions, function, handle);
    }
    lua_settop(lua, functions - 1);
    return handle;
}

/* Pushes the stack that belongs to this state, which is made if need be. */
static struct stack *push_stack(lua_State *lua)
{
    int stacks = push_value(lua, PROFILER_STACKS);
    lua_pushthread(lua);
    if (lua_rawget(lua, stacks) == LUA_TNIL) {
        lua_pop(lua, 1);
        struct stack *stack = lua_newuserdatauv(lua, sizeof *stack, STACK_VALUES);
        *stack = (struct stack){.lua = lua};
        lua_pushthread(lua);
        lua_setiuservalue(lua, -2, STACK_THREAD);
        push_value(lua, PROFILER_METATABLE);
        lua_setmetatable(lua, -2);
        lua_pushthread(lua);
        lua_pushvalue(lua, -2);
        lua_rawset(lua, stacks);
    }
    lua_remove(lua, stacks);
    return lua_touserdata(lua, -1);
}

static void make_room(struct stack *stack)
{
    lua_State *lua = stack->lua;
    size_t room = stack->room ? 2 * stack->room : FIRST_ROOM;
    push_stack(lua);
    struct call *calls = lua_newuserdatauv(lua, room * sizeof *calls, 0);
    if (stack->count)
        memcpy(calls, stack->calls, stack->count * sizeof *calls);
    lua_setiuservalue(lua, -2, STACK_CALLS);
    lua_pop(lua, 1);
    stack->calls = calls;
    stack->room = room;
}

/* Ends the calls above this one, or all of them if it is not there. */
static void end_calls_above(struct stack *stack, const void *id)
{
    size_t open = stack->count;
    while (stack->count && stack->calls[stack->count - 1].id != id)
        stack->count--;
    if (stack->count < open)
        prof_unwind(stack->calls[stack->count].depth);
}

/* The call at this level of Lua's stack, where 0 is the innermost; or NULL. */
static const void *call_at(lua_State *lua, int level)
{
    lua_Debug call;
    return lua_getstack(lua, level, &call) ? call.i_ci : NULL;
}

static void enter_current(const struct profiler *profiler)
{
    if (profiler->current == profiler->main)
        prof_fiber_leave();
    else
        prof_fiber_enter(profiler->current);
}

static void switch_to(struct profiler *profiler, lua_State *lua)
{
    struct stack *previous = profiler->current;
    if (previous->lua == lua)
        return;
    bool died = lua_status(previous->lua) > LUA_YIELD;
    end_calls_above(previous, died ? NULL : call_at(previous->lua, 0));

    lua_rawgetp(lua, LUA_REGISTRYINDEX, &registry_key);
    profiler->current = push_stack(lua);
    lua_setiuservalue(lua, -2, PROFILER_CURRENT);
    lua_pop(lua, 1);
    enter_current(profiler);
}

/* The finalizer of a stack. libprof would keep an abandoned coroutine's scopes for good. */
static int end_abandoned(lua_State *lua)
{
    struct profiler *profiler = profiler_of(lua);
    struct stack *stack = lua_touserdata(lua, 1);
    if (stack == profiler->main || !stack->count)
        return 0;
    prof_fiber_enter(stack);
    end_calls_above(stack, NULL);
    if (stack == profiler->current) /* the state is being closed */
        profiler->current = profiler->main;
    enter_current(profiler);
    return 0;
}

static void hook(lua_State *lua, lua_Debug *event)
{
    struct profiler *profiler = profiler_of(lua);
    switch_to(profiler, lua);
    struct stack *stack = profiler->current;
    end_calls_above(stack, call_at(lua, 1));
    if (event->event == LUA_HOOKRET)
        return;

    prof_scope *handle = handle_of(lua, event);
    if (stack->count == stack->room)
        make_room(stack);
    stack->calls[stack->count++] = (struct call){event->i_ci, prof_depth()};
    /* An absolute path gives a coroutine the same rows, whoever resumes or collects it. */
    if (stack->count == 1 && stack != profiler->main)
        prof_begin(profiler->coroutines);
    prof_begin(handle);
}

static void push_weak_table(lua_State *lua)
{
    lua_newtable(lua);
    lua_newtable(lua);
    lua_pushliteral(lua, "k");
    lua_setfield(lua, -2, "__mode");
    lua_setmetatable(lua, -2);
}

void profile_lua_start(lua_State *lua)
{
    luaL_checkstack(lua, STACK_NEEDED, NULL);
    struct profiler *profiler = lua_newuserdatauv(lua, sizeof *profiler, PROFILER_VALUES);
    push_weak_table(lua);
    lua_setiuservalue(lua, -2, PROFILER_STACKS);
    push_weak_table(lua);
    lua_setiuservalue(lua, -2, PROFILER_FUNCTIONS);
    lua_newtable(lua);
    lua_setiuservalue(lua, -2, PROFILER_PLACES);
    lua_newtable(lua);
    lua_pushcfunction(lua, end_abandoned);
    lua_setfield(lua, -2, "__gc");
    lua_setiuservalue(lua, -2, PROFILER_METATABLE);
    lua_rawsetp(lua, LUA_REGISTRYINDEX, &registry_key);

    struct stack *stack = push_stack(lua);
    lua_pop(lua, 1);
    *profiler = (struct profiler){stack, stack, prof_lookup("/Coroutines"), 0};
    lua_sethook(lua, hook, LUA_MASKCALL | LUA_MASKRET, 0);
}

void profile_lua_sync(lua_State *lua)
{
    struct profiler *profiler = lua_checkstack(lua, STACK_NEEDED) ? profiler_of(lua) : NULL;
    if (!profiler)
        return;
    switch_to(profiler, lua);
    end_calls_above(profiler->current, call_at(lua, 0));
}
