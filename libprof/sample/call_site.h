/* Tells from x86-64 code what the call before a return address leads to. For the sampler. */
#pragma once

#include "libprof/sample/module.h"

enum callee {
    CALLEE_OTHER, /* or there is no call */
    CALLEE_UNKNOWN,
    CALLEE_THIS,
};

enum callee call_site_leads_to(uint64_t return_address, const struct function *function);
