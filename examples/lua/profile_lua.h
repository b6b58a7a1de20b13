/* Makes a libprof scope of every call in a Lua 5.4 state. Copy this file and profile_lua.c. */
#pragma once

#include <lua.h>

/* Call this once, on the main state, before it makes any coroutine. It takes the debug hook. */
void profile_lua_start(lua_State *lua);

/* Call this after each lua_pcall or lua_resume, since Lua calls no hook for an error or a yield.
 * `lua` is the state that goes on: after lua_resume, the resumer or the main state. */
void profile_lua_sync(lua_State *lua);
