/* A plugin that brings nanomsg, for a program that does not link it. */
#include <nanomsg/nn.h>
#include <nanomsg/pair.h>

int plugin_echo(void);

int plugin_echo(void)
{
    int near = nn_socket(AF_SP, NN_PAIR), far = nn_socket(AF_SP, NN_PAIR);
    char reply[8];
    nn_bind(near, "ipc://own.ipc");
    nn_connect(far, "ipc://own.ipc");
    nn_send(far, "hello", 6, 0);
    int length = nn_recv(near, reply, sizeof reply, 0);
    nn_close(far);
    nn_close(near);
    return length;
}
