/* The part of `profview report` that the live viewer falls back on. */
#pragma once

#include "viewer/cmd/command.h"

/* Does what `profview report` does with these sources and no other option. */
enum status report_plain(const struct source_options *sources);
