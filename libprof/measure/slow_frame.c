/* Records why a frame was slow, on the thread that ran it. */
#include "libprof/measure/slow_frame.h"

#include "libprof/base/clock.h"
#include "libprof/base/guard.h"

uint64_t slow_frame_count;

static uint64_t usual_of_path(const struct loop *loop, const struct context *first)
{
    uint64_t sum = 0;
    for (const struct context *context = first; context; context = context->next_of_path)
        sum += context_idle(context) ? 0 : loop_usual_self(loop, context);
    return loop->usual_frames ? sum / loop->usual_frames : 0;
}

static void find_blames(const struct loop *loop, const struct context_tree *tree,
                        struct blames *blames)
{
    LISTED_FOR_EACH (context, tree)
        context->first_of_path->scratch += context_idle(context) ? 0 : context->frame_self;
    LISTED_FOR_EACH (context, tree) {
        struct context *first = context->first_of_path;
        if (first->scratch)
            blames_offer(blames,
                         (struct blame){first->path, first->scratch, usual_of_path(loop, first)});
        first->scratch = 0;
    }
}

/* A word at a time, under a sequence number: the collector may be reading, and we never wait.
 * Each release pairs with the acquire of that word in slow_frames_read. */
static void publish_log(struct loop *loop)
{
    uint64_t sequence = loop->slow_sequence | 1;
    STORE(loop->slow_sequence, sequence);
    for (size_t i = 0; i < COUNT_OF(loop->slow_copy); i++) {
        uint64_t word;
        memcpy(&word, (const char *)&loop->slow + i * sizeof word, sizeof word);
        STORE_RELEASE(loop->slow_copy[i], word);
    }
    STORE_RELEASE(loop->slow_sequence, sequence + 1);
}

bool slow_frames_read(const struct loop *loop, struct slow_log *copy)
{
    uint64_t sequence = LOAD_ACQUIRE(loop->slow_sequence);
    for (size_t i = 0; i < COUNT_OF(loop->slow_copy); i++) {
        uint64_t word = LOAD_ACQUIRE(loop->slow_copy[i]);
        memcpy((char *)copy + i * sizeof word, &word, sizeof word);
    }
    return sequence % 2 == 0 && LOAD(loop->slow_sequence) == sequence;
}

void slow_frame_record(struct loop *loop, const struct context_tree *tree,
                       const struct ended_frame *frame)
{
    GUARDED; /* a signal handler that jumped out would leave the log in pieces */
    struct slow_frame record = {
        .id = ATOMIC_ADD(slow_frame_count, 1),
        .monotonic_ns = clock_monotonic_ns(),
        .length = frame->length,
        .work = frame->work,
        .usual_work = frame->usual_work,
        .cpu_ns = frame->cpu_ns,
        .tags = loop->tags,
    };

    find_blames(loop, tree, &record.blames);
    slow_log_offer(&loop->slow, &record);
    publish_log(loop);
}
