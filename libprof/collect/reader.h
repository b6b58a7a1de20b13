/* Adds to the aggregate what one thread has counted since the last time, while it runs on. */
#pragma once

#include "libprof/measure/thread.h"

/* Costs by the contexts that ran. The collector's lock must be held. */
void reader_read_thread(struct thread *thread);
