// C++ as engines write it. expected.txt has the rows that must come of it.
#include "tests/host/engine/shared.h"

#include <map>
#include <string>

namespace game
{
namespace
{
struct Vector {
    Vector()
    {
        PROF_FUNCTION();
    }
    ~Vector()
    {
        PROF_FUNCTION();
    }
    Vector &operator/=(int)
    {
        PROF_FUNCTION();
        return *this;
    }
    bool operator<(int) const
    {
        PROF_FUNCTION();
        return true;
    }
    template <class T> void operator<<(T)
    {
        PROF_FUNCTION();
    }
    void operator()(void (*)(int)) &
    {
        PROF_FUNCTION();
    }
    void operator[](int)
    {
        PROF_FUNCTION();
    }
    explicit operator bool() const
    {
        PROF_FUNCTION();
        return true;
    }
};
} // namespace

template <class T> std::map<int, T> load(const std::string &)
{
    PROF_FUNCTION();
    return {};
}

template <char Opening> struct Parser {
    template <class T> static void read(T, typename std::enable_if<(sizeof(T) < 9), int>::type)
    {
        PROF_FUNCTION();
    }
};

static void (*pick(int))(char)
{
    PROF_FUNCTION();
    return nullptr;
}
} // namespace game

struct Rain;

#if __cplusplus >= 202002L
constexpr
#endif
    static int
    square(int side)
{
    PROF_FUNCTION();
    PROF_BEGIN("Statement");
    PROF_END();
    return side * side;
}

#if __cplusplus >= 202002L
static_assert(square(3) == 9, "scopes do nothing at compile time");
#endif

static void cull()
{
#line 1000
    [] { PROF_FUNCTION(); }();
    [](int) mutable { PROF_FUNCTION(); }(1);
}

static void fail()
{
    PROF_SCOPE_OF(prof_lookup("Script"));
    throw 1;
}

int main(int count, char **)
{
    stream_assets(100);
    System<Wind>().update();
    System<Rain>().update();
    run_other_file();
    {
        game::Vector vector;
        vector /= 2;
        vector << 1;
        vector(nullptr);
        vector[vector < 1 && vector];
    }
    game::load<int>("");
    game::load<float>("");
    game::pick(square(count));
    game::Parser<'('>::read(1, 1);
    cull();
    try {
        call_through_c(fail);
    } catch (int) {
    }
    return static_cast<int>(prof_depth());
}
