/* The commands, in the order of --help. COMMAND(x) stands for the `x_command` of cmd/x.c. */
COMMAND(view)
COMMAND(report)
COMMAND(metrics)
COMMAND(relay)
COMMAND(record)
COMMAND(history)
COMMAND(diff)
COMMAND(changes)
