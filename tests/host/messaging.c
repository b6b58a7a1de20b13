/* A program that uses nanomsg and cJSON itself. */
#include "tests/host/scenario.h"

#include <cJSON.h>
#include <nanomsg/nn.h>
#include <nanomsg/pair.h>

struct link {
    int near, far;
};

static struct link link_open(void)
{
    struct link link = {nn_socket(AF_SP, NN_PAIR), nn_socket(AF_SP, NN_PAIR)};
    CHECK(nn_bind(link.near, "ipc://own.ipc") >= 0 && nn_connect(link.far, "ipc://own.ipc") >= 0);
    return link;
}

static void link_use(struct link link)
{
    char reply[8];
    work(1);
    CHECK(nn_send(link.far, "hello", 6, 0) == 6);
    CHECK(nn_recv(link.near, reply, sizeof reply, 0) == 6 && strcmp(reply, "hello") == 0);
}

static void link_close(struct link link)
{
    CHECK(nn_close(link.far) == 0 && nn_close(link.near) == 0);
}

static void talk_over_a_tick(struct link link)
{
    link_use(link);
    await_tick();
    link_use(link);
}

SCENARIO(uses_nanomsg_first)
{
    struct link link = link_open();
    talk_over_a_tick(link);
    link_close(link);
    await_tick();
}

SCENARIO(uses_nanomsg_later)
{
    start_profiling();
    struct link link = link_open();
    talk_over_a_tick(link);
    prof_shutdown();
    link_use(link);
    link_close(link);
}

SCENARIO(terminates_nanomsg)
{
    talk_over_a_tick(link_open());
    nn_term();
    await_tick();
}

SCENARIO(forks_with_nanomsg_open)
{
    struct link link = link_open();
    talk_over_a_tick(link);
    pid_t child = fork();
    if (child == 0)
        serve_as_child();
    await_child(child);
    talk_over_a_tick(link);
    link_close(link);
}

/* nanomsg hangs in a child that was forked with a socket open. */
SCENARIO(uses_nanomsg_in_a_child)
{
    start_profiling();
    pid_t child = fork();
    if (child == 0) {
        struct link link = link_open();
        link_use(link);
        link_close(link);
        _exit(0);
    }
    await_child(child);
}

static _Atomic int hook_calls;

static void *counted_malloc(size_t size)
{
    hook_calls++;
    return malloc(size);
}

static void counted_free(void *block)
{
    hook_calls++;
    free(block);
}

SCENARIO(hooks_cjson)
{
    static const char broken[] = "[1, oops]";
    cJSON_InitHooks(&(cJSON_Hooks){counted_malloc, counted_free});
    CHECK(!cJSON_Parse(broken));
    int calls = hook_calls;
    start_profiling();
    prof_report(stdout);
    prof_shutdown();
    CHECK(hook_calls == calls && cJSON_GetErrorPtr() == strchr(broken, 'o'));
    cJSON_Delete(cJSON_CreateNull());
    CHECK(hook_calls == calls + 2);
}
