/* The live viewer, for the commands that end in it. */
#pragma once

#include "viewer/cmd/command.h"

/* Shows the sources until the user quits; or, when stdout is no terminal, prints their report. */
enum status view_sources(const struct source_options *sources, bool mouse);
