// Sites in inline functions and templates, which two files use.
#pragma once

#include <prof.h>

inline void stream_assets(int bytes)
{
    {
        PROF_SCOPE("/Read");
    }
    PROF_SCOPE("/Unpack");
    PROF_GAUGE("/Files", 1);
    PROF_GAUGE("/Bytes", bytes);
}

template <class Component> struct System {
    void update()
    {
        PROF_FUNCTION();
    }
};

struct Wind;

void run_other_file();
extern "C" void call_through_c(void (*callback)());
