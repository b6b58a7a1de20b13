/* The socket helper's process: moves summaries between its parent and one nanomsg socket. */
#pragma once

/* Returns at once, unless these are the arguments of a helper. So every program that opens sources
 * calls it first. */
void wire_run_if_asked(int argc, char **argv);
