/* Prints a recording with sampled call stacks, of a game that was killed in a deadlock. Some of
 * its names would do harm as markup. */
#include "tests/support/fake_program.h"
#include "viewer/base/or_die.h"

#include <stdio.h>

#define MS 1000000ULL
#define ADD(array) (*or_die(array_push(array)))
#define MARKUP "<img src=x onerror=\"document.title='owned'\" &amp;<b"

static void play(struct fake_program *game)
{
    fake_frames(game, "main", 25, 20, 10);
    fake_calls(game, "main", "/Step", 25, 9, 8);
    fake_calls(game, "main", "/Step>/Step/" MARKUP, 25, 1, 1);
    fake_calls(game, "main", "/Draw", 25, 1, 1);
    fake_calls(game, "main", "/Vsync~", 25, 10, 10);
    fake_samples(game, "main", "/Step", "step>run>dispatch>solve>solve>dot", 100);
    fake_samples(game, "main", "/Step", "step>run>dispatch>solve", 50);
    fake_samples(game, "main", "/Step", "step>Grid::insert(Body const&)", 49);
    fake_samples(game, "main", "/Step", "step>trifle", 1);
    fake_samples(game, "main", "/Step>/Step/" MARKUP, "script", 25);
    fake_samples(game, "main", "/Draw", "draw", 25);
    fake_samples(game, "main", "/Vsync~", "swap>nanosleep", 250);
    fake_samples(game, "audio", "", "mix>resample", 50);
}

static void add_slow_frame(struct fake_program *game)
{
    struct summary *summary = fake_summary(game);
    struct summary_slow_frame *frame = or_die(array_push(&summary->slow_frames));
    *frame = (struct summary_slow_frame){.id = ++summary->slow_frame_count, .uptime_ns = 300 * MS};
    frame->length_ns = frame->work_ns = frame->cpu_ns = 90 * MS;
    frame->usual_work_ns = 10 * MS;
    ADD(&frame->scopes) =
        (struct summary_blame){fake_path(game, "/Step"), 88 * MS, 8 * MS, ROLE_OWN, 0, 1, 100};
    const char *const names[] = {"Step", "step", "solve", "dot", ("</script></style>" MARKUP)};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        ADD(&frame->detail.names) = names[i];
    ADD(&frame->detail.notes) = names[4];
    const struct summary_frame_function functions[] = {
        {1, 0, 88 * MS, 0}, {2, 1, 88 * MS, 8 * MS}, {2, 2, 80 * MS, 0}, {3, 3, 80 * MS, 80 * MS}};
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        ADD(&frame->detail.functions) = functions[i];
    struct summary_lane lane = {.name = MARKUP, .tid = 1};
    ADD(&lane.calls) = (struct summary_call){0, 0, 0, 89 * MS, 0, 0};
    ADD(&lane.calls) = (struct summary_call){4, 1, 45 * MS, MS, 0, 0};
    ADD(&frame->detail.lanes) = lane;
}

static void add_stack(struct fake_program *game, const char *thread, uint32_t tid,
                      uint32_t holder_tid, const char *caller)
{
    struct summary_stack stack = {.thread = fake_thread(game, thread),
                                  .tid = tid,
                                  .quiet_ns = 3000 * MS,
                                  .holder_tid = holder_tid};
    if (caller) {
        stack.call = "futex";
        ADD(&stack.functions) = "pthread_mutex_lock";
        ADD(&stack.functions) = caller;
    }
    ADD(&fake_summary(game)->stacks) = stack;
}

int main(void)
{
    struct fake_program *game = fake_start("game" MARKUP, 1);
    struct summary *summary = fake_summary(game);
    play(game);
    add_slow_frame(game);
    puts(fake_publish(game));

    struct summary_detail detail = summary->slow_frames.items->detail;
    summary->slow_frames.items->detail = (struct summary_detail){0};
    play(game);
    add_stack(game, "spare", 3, 0, NULL);
    add_stack(game, "main", 1, 2, "save_world");
    add_stack(game, "audio", 2, 1, "load_sound");
    summary->sampling_fault = "libdw is missing";
    puts(fake_publish(game));
    summary->slow_frames.items->detail = detail; /* to be freed */
    fake_free(game);
    return 0;
}
