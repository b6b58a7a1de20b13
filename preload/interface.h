/* What `profview run` tells the preloaded library. */
#pragma once

/* In the environment: the id of the process that was named on the command line. */
#define PRELOAD_PID_VARIABLE "PROF_RUN_PID"
