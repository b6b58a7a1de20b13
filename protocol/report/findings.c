/* Open scopes, slow frames, situations, gauges and losses, as plain text. */
#include "protocol/report/table.h"

#include "protocol/report/column.h"

#include <inttypes.h>
#include <math.h>

/* The JSON report has them all. */
enum {
    SHOWN_SLOW_FRAMES = 5, /* of the worst, and of the latest */
    SHOWN_BLAMES = 3,
};

static void write_ns(const char *before, uint64_t ns, struct text *out)
{
    text_add(out, before);
    duration_write((double)ns / 1e6, out);
}

static void write_path(const struct summary *summary, uint32_t path, struct text *out)
{
    struct text whole = {0};
    summary_path_write(summary, path, &whole);
    text_add_printable(out, text_string(&whole));
    out->failed |= whole.failed;
    text_free(&whole);
}

static void write_tag(const struct summary_tag *tag, struct text *out)
{
    text_add_printable(out, tag->key);
    text_add(out, "=");
    text_add_printable(out, tag->value);
}

/* Writes nothing in a program with only one loop. */
static void write_loop_name(const struct summary *summary, uint32_t thread, struct text *out)
{
    size_t loops = 0;
    ARRAY_FOR_EACH (other, &summary->threads)
        loops += other->marks_frames;
    if (loops > 1) {
        text_add(out, " on ");
        text_add_printable(out, summary->threads.items[thread].name);
    }
}

static void write_blames(const struct summary *summary, const summary_blames *blames,
                         const char *usually, struct text *out)
{
    for (size_t i = 0; i < blames->count && i < SHOWN_BLAMES; i++) {
        const struct summary_blame *blame = &blames->items[i];
        double excess = (double)blame->self_ns - (double)blame->usual_ns;
        double largest = (double)blames->items[0].self_ns - (double)blames->items[0].usual_ns;
        if (i && excess < largest / 50)
            break;
        text_add(out, "    ");
        write_path(summary, blame->path, out);
        write_ns("  ", blame->self_ns, out);
        write_ns(usually, blame->usual_ns, out);
        text_add(out, ")\n");
    }
}

static void write_stacks(const struct summary *summary, struct text *out)
{
    const char *heading = "\nOpen scopes\n";
    ARRAY_FOR_EACH (stack, &summary->stacks) {
        bool stalled = summary_stack_stalled(summary, stack);
        if (!stack->scopes.count && !stalled)
            continue;
        text_addf(out, "%s  ", heading);
        heading = "";
        text_add_printable(out, summary->threads.items[stack->thread].name);
        text_addf(out, " %u%s", stack->tid, stalled ? ", stalled" : "");
        if (stalled && stack->frame_work_ns)
            write_ns(", this frame's work so far ", stack->frame_work_ns, out);
        if (stack->depth > stack->scopes.count)
            text_addf(out, ", %zu of %u scopes", stack->scopes.count, stack->depth);
        text_add(out, stack->scopes.count ? "\n" : ", in no scope\n");
        ARRAY_FOR_EACH (scope, &stack->scopes) {
            text_add(out, "    ");
            write_path(summary, scope->path, out);
            write_ns(scope->idle ? " (idle)  " : "  ", scope->age_ns, out);
            text_add(out, "\n");
        }
    }
}

static void write_slow_frame(const struct summary *summary, const struct summary_slow_frame *frame,
                             struct text *out)
{
    write_ns("  at ", frame->uptime_ns, out);
    write_loop_name(summary, frame->thread, out);
    write_ns(": ", frame->work_ns, out);
    write_ns(" of work (usually ", frame->usual_work_ns, out);
    text_addf(out, "), %s", slow_frame_activity(frame));
    ARRAY_FOR_EACH (tag, &frame->tags) {
        text_add(out, ", ");
        write_tag(&summary->tags.items[*tag], out);
    }
    text_add(out, "\n");
    write_blames(summary, &frame->scopes, " (usually ", out);
}

static int compare_work(const void *left, const void *right)
{
    const struct summary_slow_frame *a = *(const struct summary_slow_frame *const *)left;
    const struct summary_slow_frame *b = *(const struct summary_slow_frame *const *)right;
    return a->work_ns != b->work_ns ? (a->work_ns < b->work_ns ? 1 : -1) : (a > b) - (a < b);
}

static void write_slow_frames(const struct summary *summary, struct text *out)
{
    const struct summary_slow_frame *frames = summary->slow_frames.items;
    size_t count = summary->slow_frames.count;
    ARRAY(const struct summary_slow_frame *) worst = {0};
    out->failed |= !array_resize(&worst, count);
    if (!worst.count)
        return;
    for (size_t i = 0; i < count; i++)
        worst.items[i] = &frames[i];
    qsort(worst.items, count, sizeof *worst.items, compare_work);

    text_addf(out, "\nSlow frames, the worst first (%" PRIu64 " in all)\n",
              summary->slow_frame_count);
    for (size_t i = 0; i < count && i < SHOWN_SLOW_FRAMES; i++)
        write_slow_frame(summary, worst.items[i], out);
    const char *heading = "\nOther recent slow frames\n";
    for (size_t i = SHOWN_SLOW_FRAMES; i < count; i++) {
        if (frames + count - worst.items[i] > SHOWN_SLOW_FRAMES)
            continue;
        text_add(out, heading);
        heading = "";
        write_slow_frame(summary, worst.items[i], out);
    }
    array_free(&worst);
}

static void write_situations(const struct summary *summary, struct text *out)
{
    text_add(out, summary->situations.count ? "\nSituations\n" : "");
    ARRAY_FOR_EACH (situation, &summary->situations) {
        struct situation_figures figures = situation_figures(summary, situation);
        text_add(out, "  ");
        write_tag(&summary->tags.items[situation->tag], out);
        write_loop_name(summary, situation->thread, out);
        text_addf(out, ": %" PRIu64 " frame%s, mean work ", situation->frames,
                  text_plural((double)situation->frames));
        duration_write(figures.mean_ms, out);
        if (!isnan(figures.elsewhere_ms)) {
            text_add(out, " (elsewhere ");
            duration_write(figures.elsewhere_ms, out);
            text_add(out, ")");
        }
        text_add(out, ", worst ");
        duration_write(figures.worst_ms, out);
        text_add(out, "\n");
        write_blames(summary, &situation->scopes, " a frame (elsewhere ", out);
    }
}

static void write_gauges(const struct summary *summary, struct text *out)
{
    text_add(out, summary->gauges.count ? "\nGauges\n" : "");
    ARRAY_FOR_EACH (gauge, &summary->gauges) {
        text_add(out, "  ");
        text_add_printable(out, gauge->name);
        text_add(out, isnan(gauge->value) ? "  not a number" : "  ");
        if (!isnan(gauge->value))
            significant_write(gauge->value, gauge->value == floor(gauge->value) ? 15 : 6, out);
        text_add(out, "\n");
    }
}

static void write_losses(const struct summary *summary, struct text *out)
{
    const char *gap = "\n";
    if (summary_overflowed(summary)) {
        text_add(out, "\nNote: scopes past a limit are counted under " OVERFLOW_NAME ".\n");
        gap = "";
    }
    for (size_t kind = 0; kind < LOSS_COUNT; kind++) {
        if (!summary->losses[kind])
            continue;
        text_addf(out, "%sNote: %" PRIu64 " %s.\n", gap, summary->losses[kind],
                  loss_kinds[kind].meaning);
        gap = "";
    }
}

void findings_write(const struct summary *summary, struct text *out)
{
    write_stacks(summary, out);
    write_slow_frames(summary, out);
    write_situations(summary, out);
    write_gauges(summary, out);
    write_losses(summary, out);
}
