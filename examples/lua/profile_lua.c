/* A Lua hook that keeps a scope open for each call on Lua's stack. Each coroutine is a fiber.
 *
 * Errors skip returns, and tail calls have none. So the hook does not pair calls with returns: at
 * every event it ends whatever is open above the caller.
 *
 * Start at `hook`, near the end. Before it come the naming of functions, and then the fibers.
 * All memory is Lua's, so lua_close frees it. */
#include "profile_lua.h"

#include <lauxlib.h>
#include <prof.h>
#include <string.h>

enum {
    MAX_DEFINITIONS = 16384, /* libprof has no more rows than this */
    FIRST_ROOM = 8,          /* for a fiber's calls */
    STACK_NEEDED = 8,        /* outside the hook, which Lua gives enough */
};

struct call {
    const void *id; /* Lua's record of the call, which is only compared */
    unsigned depth; /* prof_depth() before it */
};

/* One for the main state and for each coroutine. libprof knows it by its address: that of the
 * lua_State may be in use again before the finalizer has run. */
struct fiber {
    lua_State *lua;
    struct call *calls; /* that are open, outermost first */
    size_t count, room;
};

struct profiler {
    struct fiber *main, *current;
    prof_scope *coroutines;
    unsigned definition_count;
};

/* A fiber and the profiler are userdata. Their user values, below, are safe from the collector. */
enum {
    FIBER_THREAD = 1,
    FIBER_CALLS,
    FIBER_VALUES = FIBER_CALLS,
};

enum {
    PROFILER_CURRENT = 1,
    PROFILER_FIBERS,      /* by Lua thread, with weak keys */
    PROFILER_FUNCTIONS,   /* handles by function, with weak keys */
    PROFILER_DEFINITIONS, /* handles by place in the source, for all its closures */
    PROFILER_METATABLE,   /* of a fiber */
    PROFILER_VALUES = PROFILER_METATABLE,
};

static const char registry_key;

/* Pushes one of the profiler's user values, and returns its index. */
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

/* Naming. These leave values on Lua's stack, which keeps the names alive until handle_of ends. */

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

/* Without its folder, which would crowd out the function's name. */
static const char *file_of(const lua_Debug *event)
{
    const char *slash = *event->source == '@' ? strrchr(event->short_src, '/') : NULL;
    return slash ? slash + 1 : event->short_src;
}

/* A line moves with every edit, and the row would then start anew. So only a second function of one
 * name gets its line. */
static const char *name_with_file(lua_State *lua, const lua_Debug *event, const char *name)
{
    int definitions = push_value(lua, PROFILER_DEFINITIONS);
    name = lua_pushfstring(lua, "%s %s", name, file_of(event));
    bool is_taken = lua_getfield(lua, definitions, name) != LUA_TNIL;
    lua_pop(lua, 1);
    if (is_taken || profiler_of(lua)->definition_count >= MAX_DEFINITIONS)
        return lua_pushfstring(lua, "%s:%d", name, event->linedefined);
    lua_pushboolean(lua, true);
    lua_setfield(lua, definitions, name);
    return name;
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
        name = name_with_file(lua, event, name);
    else
        name = lua_pushfstring(lua, "%s:%d", file_of(event), event->linedefined);
    return prof_lookup(luaL_gsub(lua, name, "/", "\\/")); /* a bare slash would nest the row */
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
static prof_scope *handle_of_definition(lua_State *lua, lua_Debug *event, int function)
{
    int definitions = push_value(lua, PROFILER_DEFINITIONS), definition = definitions + 1;
    lua_getinfo(lua, "Su", event);
    if (lua_iscfunction(lua, function))
        lua_pushcfunction(lua, lua_tocfunction(lua, function));
    else
        lua_pushfstring(lua, "%s:%d-%d %d %d", event->short_src, event->linedefined,
                        event->lastlinedefined, event->nparams, event->nups);

    prof_scope *handle = cache_get(lua, definitions, definition);
    if (handle)
        return handle;
    handle = make_handle(lua, event, function);
    struct profiler *profiler = profiler_of(lua);
    if (profiler->definition_count < MAX_DEFINITIONS) {
        profiler->definition_count++;
        cache_put(lua, definitions, definition, handle);
    }
    return handle;
}

/* The scope of the function that is being called. Naming one is slow, so it is done once. */
static prof_scope *handle_of(lua_State *lua, lua_Debug *event)
{
    int functions = push_value(lua, PROFILER_FUNCTIONS), function = functions + 1;
    lua_getinfo(lua, "f", event);
    prof_scope *handle = cache_get(lua, functions, function);
    if (!handle) {
        handle = handle_of_definition(lua, event, function);
        cache_put(lua, functions, function, handle);
    }
    lua_settop(lua, functions - 1);
    return handle;
}

/* Fibers. */

/* Pushes the fiber that belongs to this state, which is made if need be. */
static struct fiber *push_fiber(lua_State *lua)
{
    int fibers = push_value(lua, PROFILER_FIBERS);
    lua_pushthread(lua);
    if (lua_rawget(lua, fibers) == LUA_TNIL) {
        lua_pop(lua, 1);
        struct fiber *fiber = lua_newuserdatauv(lua, sizeof *fiber, FIBER_VALUES);
        *fiber = (struct fiber){.lua = lua};
        lua_pushthread(lua);
        lua_setiuservalue(lua, -2, FIBER_THREAD);
        push_value(lua, PROFILER_METATABLE);
        lua_setmetatable(lua, -2);
        lua_pushthread(lua);
        lua_pushvalue(lua, -2);
        lua_rawset(lua, fibers);
    }
    lua_remove(lua, fibers);
    return lua_touserdata(lua, -1);
}

static void make_room(struct fiber *fiber)
{
    lua_State *lua = fiber->lua;
    size_t room = fiber->room ? 2 * fiber->room : FIRST_ROOM;
    push_fiber(lua);
    struct call *calls = lua_newuserdatauv(lua, room * sizeof *calls, 0);
    if (fiber->count)
        memcpy(calls, fiber->calls, fiber->count * sizeof *calls);
    lua_setiuservalue(lua, -2, FIBER_CALLS);
    lua_pop(lua, 1);
    fiber->calls = calls;
    fiber->room = room;
}

/* Ends the calls above this one, or all of them if it is not there. */
static void end_calls_above(struct fiber *fiber, const void *id)
{
    size_t open = fiber->count;
    while (fiber->count && fiber->calls[fiber->count - 1].id != id)
        fiber->count--;
    if (fiber->count < open)
        prof_unwind(fiber->calls[fiber->count].depth);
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

/* Lua has no event for a yield or a resume: the next one simply comes from another state. */
static void switch_to(struct profiler *profiler, lua_State *lua)
{
    struct fiber *previous = profiler->current;
    if (previous->lua == lua)
        return;
    bool died = lua_status(previous->lua) > LUA_YIELD;
    end_calls_above(previous, died ? NULL : call_at(previous->lua, 0));

    lua_rawgetp(lua, LUA_REGISTRYINDEX, &registry_key);
    profiler->current = push_fiber(lua);
    lua_setiuservalue(lua, -2, PROFILER_CURRENT);
    lua_pop(lua, 1);
    enter_current(profiler);
}

/* The finalizer of a fiber. libprof would keep an abandoned coroutine's scopes for good. */
static int end_abandoned(lua_State *lua)
{
    struct profiler *profiler = profiler_of(lua);
    struct fiber *fiber = lua_touserdata(lua, 1);
    if (fiber == profiler->main || !fiber->count)
        return 0;
    prof_fiber_enter(fiber);
    end_calls_above(fiber, NULL);
    if (fiber == profiler->current) /* the state is being closed */
        profiler->current = profiler->main;
    enter_current(profiler);
    return 0;
}

/* Lua calls this at each call, tail call and return. */
static void hook(lua_State *lua, lua_Debug *event)
{
    struct profiler *profiler = profiler_of(lua);
    switch_to(profiler, lua);
    struct fiber *fiber = profiler->current;
    end_calls_above(fiber, call_at(lua, 1));
    if (event->event == LUA_HOOKRET)
        return;

    prof_scope *handle = handle_of(lua, event);
    if (fiber->count == fiber->room)
        make_room(fiber);
    fiber->calls[fiber->count++] = (struct call){event->i_ci, prof_depth()};
    /* An absolute path gives a coroutine the same rows, whoever resumes or collects it. */
    if (fiber->count == 1 && fiber != profiler->main)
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
    lua_setiuservalue(lua, -2, PROFILER_FIBERS);
    push_weak_table(lua);
    lua_setiuservalue(lua, -2, PROFILER_FUNCTIONS);
    lua_newtable(lua);
    lua_setiuservalue(lua, -2, PROFILER_DEFINITIONS);
    lua_newtable(lua);
    lua_pushcfunction(lua, end_abandoned);
    lua_setfield(lua, -2, "__gc");
    lua_setiuservalue(lua, -2, PROFILER_METATABLE);
    lua_rawsetp(lua, LUA_REGISTRYINDEX, &registry_key);

    struct fiber *fiber = push_fiber(lua);
    lua_pop(lua, 1);
    *profiler = (struct profiler){
        .main = fiber, .current = fiber, .coroutines = prof_lookup("/Coroutines")};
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
