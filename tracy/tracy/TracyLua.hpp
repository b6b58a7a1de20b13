/* Tracy's table for Lua scripts, whose functions do nothing here. Include Lua's headers first. */
#ifndef PROF_TRACY_LUA_HPP
#define PROF_TRACY_LUA_HPP

#ifndef PROF_OWN_BUILD_
#pragma GCC system_header
#endif

namespace tracy
{

static inline void LuaRegister(lua_State *lua)
{
    static const char *const names[] = {"Message",    "ZoneBegin", "ZoneBeginN", "ZoneBeginNS",
                                        "ZoneBeginS", "ZoneEnd",   "ZoneName",   "ZoneText"};
    lua_CFunction nothing = [](lua_State *) { return 0; };
    lua_newtable(lua);
    for (const char *name : names) {
        lua_pushcfunction(lua, nothing);
        lua_setfield(lua, -2, name);
    }
    lua_setglobal(lua, "tracy");
}

static inline void LuaRemove(char *)
{
}

static inline void LuaHook(lua_State *, lua_Debug *)
{
}

} // namespace tracy

#endif
