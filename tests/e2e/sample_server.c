/* Prints a recording of a pool that serves requests, with slow ones that overlap. Their details
 * are in its first summary only. With the argument "engine", a game with jobs, and its child. */
#include "tests/support/fake_program.h"
#include "viewer/base/or_die.h"

#include <math.h>
#include <stdio.h>

#define MS 1000000ULL
#define ADD(array) (*or_die(array_push(array)))

static struct summary_thread *thread_of(struct fake_program *program, const char *name)
{
    uint32_t index = fake_thread(program, name);
    return &fake_summary(program)->threads.items[index];
}

static struct summary_slow_frame *add_slow(struct fake_program *program, const char *loop,
                                           uint64_t end_ms, uint64_t work_ms)
{
    struct summary *summary = fake_summary(program);
    struct summary_slow_frame *frame = or_die(array_push(&summary->slow_frames));
    frame->id = ++summary->slow_frame_count;
    frame->thread = fake_thread(program, loop);
    frame->uptime_ns = end_ms * MS;
    frame->length_ns = frame->work_ns = work_ms * MS;
    frame->usual_work_ns = MS;
    return frame;
}

static void blame(struct fake_program *program, struct summary_slow_frame *frame, const char *path,
                  enum blame_role role, const char *thread, uint64_t count)
{
    ADD(&frame->scopes) = (struct summary_blame){
        fake_path(program, path), 79 * MS, MS / 2, role, fake_thread(program, thread), count, 150};
}

static void add_lane(struct summary_detail *detail, const char *name, uint32_t tid,
                     const struct summary_call *calls, size_t count)
{
    struct summary_lane *lane = or_die(array_push(&detail->lanes));
    *lane = (struct summary_lane){.name = name, .tid = tid};
    for (size_t i = 0; i < count; i++)
        ADD(&lane->calls) = calls[i];
}

/* It waits for a lock that worker-3 holds. There, two stretches of short calls overlap. */
static void add_victim(struct fake_program *server, const char *worker, uint32_t tid,
                       uint64_t end_ms)
{
    enum {
        GET,
        LOCK,
        VACUUM,
        SCAN,
        COPY
    };
    static const char *const names[] = {"GET", "lock", "vacuum", "scan", "\x1b[2J\"copy\""};
    static const struct summary_call waiting[] = {{GET, 0, 0, 80 * MS, 0, 0},
                                                  {LOCK, 1, 1499, 80 * MS - 1499, 0, 0}};
    static const struct summary_call holding[] = {{VACUUM, 0, 0, 80 * MS, 0, 0},
                                                  {SCAN, 1, 0, 50 * MS, 900, 0},
                                                  {COPY, 1, 20 * MS, 50 * MS, 800, 0}};
    struct summary_slow_frame *frame = add_slow(server, "requests", end_ms, 80);
    frame->request = fake_path(server, "/GET");
    frame->reason = REASON_BLOCKED;
    blame(server, frame, "/GET/vacuum", ROLE_AWAITED, "worker-*", 1);
    blame(server, frame, "/GET/lock", ROLE_WAITED, "worker-*", 500);
    ADD(&frame->detail.notes) = "SELECT \x1b[2J 1";
    ADD(&frame->detail.gauges) = (struct summary_gauge){"/Clients", 500, NAN, NAN};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        ADD(&frame->detail.names) = names[i];
    add_lane(&frame->detail, worker, tid, waiting, COUNT_OF(waiting));
    add_lane(&frame->detail, "worker-3", 103, holding, COUNT_OF(holding));
}

static void serve(struct fake_program *server)
{
    fake_requests(server, 1498, 1, 1);
    fake_requests(server, 2, 80, 80);
    fake_calls(server, "worker-*", "/queue~", 1500, 0.1, 0.1);
    fake_calls(server, "worker-*", "/GET!", 1500, 1, 0.25);
    fake_calls(server, "worker-*", "/GET!>/GET/query", 1500, 0.75, 0.75);
}

static void print_server(void)
{
    struct fake_program *server = fake_start("server", 100);
    struct summary *summary = fake_summary(server);
    serve(server);
    thread_of(server, "worker-*")->members = thread_of(server, "requests")->members = 4;
    thread_of(server, "requests")->worst_member =
        (struct summary_member){"worker-3", 103, 30 * MS, 0};
    ADD(&summary->gauges) = (struct summary_gauge){"/Clients", 5, 2, 500};
    add_victim(server, "worker-1", 101, 300);
    add_victim(server, "worker-2", 102, 310);
    puts(fake_publish(server));

    /* Put back afterwards, to be freed. */
    struct summary_detail details[2];
    for (size_t i = 0; i < COUNT_OF(details); i++) {
        details[i] = summary->slow_frames.items[i].detail;
        summary->slow_frames.items[i].detail = (struct summary_detail){0};
    }
    serve(server);
    summary->last = true;
    puts(fake_publish(server));
    for (size_t i = 0; i < COUNT_OF(details); i++)
        summary->slow_frames.items[i].detail = details[i];
    fake_free(server);
}

static void add_hitches(struct fake_program *game)
{
    for (uint64_t i = 0; i < 6; i++)
        blame(game, add_slow(game, "main", 200 + 10 * i, 100), "/Load", ROLE_OWN, "main", 1);
    blame(game, add_slow(game, "main", 300, 80), "/Incident", ROLE_OWN, "main", 1);
    for (uint64_t i = 0; i < 6; i++)
        add_slow(game, "main", 310 + 10 * i, 3);

    struct summary_slow_frame *frame = add_slow(game, "main", 400, 4);
    frame->length_ns = 70 * MS;
    frame->usual_length_ns = 26 * MS;
    blame(game, frame, "/Present", ROLE_IDLE, "main", 1);
    frame = add_slow(game, "main", 480, 60);
    frame->reason = REASON_STOPPED;
    blame(game, frame, "/Innocent", ROLE_OWN, "main", 1);
}

static void print_engine(void)
{
    struct fake_program *game = fake_start("engine", 100);
    struct summary *summary = fake_summary(game);
    fake_frames(game, "main", 20, 26, 26);
    fake_calls(game, "main", "/Physics", 20, 16, 8);
    fake_calls(game, "main", "/Physics>/Physics/Job", 10, 16, 16);
    fake_calls(game, "worker", "/Job", 10, 16, 16);
    fake_calls(game, "main", "/Render", 20, 10, 10);
    add_hitches(game);
    summary->losses[LOSS_SWITCHES] = 9;
    summary->last = true;
    puts(fake_publish(game));
    fake_free(game);

    struct fake_program *child = fake_start("engine", 200);
    fake_summary(child)->parent_pid = 100;
    fake_calls(child, "main", "/Save", 1, 400, 400);
    puts(fake_publish(child));
    fake_free(child);
}

int main(int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[1], "engine") == 0)
        print_engine();
    else
        print_server();
    return 0;
}
