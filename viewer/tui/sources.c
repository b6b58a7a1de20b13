/* The sources and their problems. With no process yet, this is the first screen. */
#include "viewer/base/or_die.h"
#include "viewer/tui/page.h"

#include <inttypes.h>

enum {
    STATE_WIDTH = 9,
};

static void paint_welcome(struct canvas *canvas)
{
    canvas_title(canvas, "No profiled program is running yet. One that starts shows up here.");
    canvas_next_line(canvas);
    canvas->x = INDENT;
    canvas_block(canvas, STYLE_ACCENT, "profview run ./game     # in another terminal, as it is\n");
    canvas_title(canvas, "Or name its scopes:");
    canvas->x = INDENT;
    canvas_block(canvas, STYLE_ACCENT,
                 "#include <prof.h>\n"
                 "PROF_SCOPE(\"/Update\");  /* times the rest of a block */\n"
                 "prof_frame();           /* once a frame, if any */\n"
                 "cc game.c $(pkg-config --cflags --libs libprof)\n");
    canvas_next_line(canvas);
    canvas->x = INDENT;
    canvas_wrap(canvas, STYLE_PLAIN,
                "A program must run as the same user as profview, with the same PROF_DIR. For "
                "another machine, run profview ssh://user@host.");
}

static void paint_unseen(const char *lines, struct canvas *canvas)
{
    canvas_title(canvas, "No profiled program is in sight from here.");
    char *copy = or_die(strdup(lines)), *rest = copy;
    for (const char *line; (line = strsep(&rest, "\n")) && *line;) {
        size_t indent = strspn(line, " ");
        canvas->x = INDENT + (int)indent;
        canvas_wrap(canvas, indent ? STYLE_ACCENT : STYLE_PLAIN, line + indent);
    }
    free(copy);
}

static void paint_link(const struct source_status *source, struct canvas *canvas)
{
    static const struct {
        const char *word;
        enum style style;
    } states[] = {
        [LINK_UP] = {"watching", STYLE_GOOD},
        [LINK_LOST] = {"lost", STYLE_ALARM},
        [LINK_ENDED] = {"ended", STYLE_FAINT},
        [LINK_FAILED] = {"failed", STYLE_ALARM},
    };
    bool reading = source->link == LINK_UP && source->size;
    canvas->x = INDENT;
    canvas_cell(canvas, states[source->link].style, STATE_WIDTH, ALIGN_LEFT,
                reading ? label_format("read %.0f%%",
                                       100.0 * (double)source->bytes_read / (double)source->size)
                              .text
                        : states[source->link].word);
    canvas_wrap(canvas, STYLE_PLAIN, source->label);
}

static void paint_problems(const struct ui *ui, struct canvas *canvas)
{
    canvas_title(canvas,
                 ui->problem_count > ui->problems.count
                     ? label_format("The latest of %" PRIu64 " problems", ui->problem_count).text
                     : "Problems");
    for (size_t i = ui->problems.count; i--;) {
        const struct timed_text *problem = &ui->problems.items[i];
        canvas->x = INDENT;
        canvas_cell(canvas, STYLE_FAINT, STATE_WIDTH, ALIGN_LEFT,
                    label_ago((double)(ui->now_ns - problem->time_ns) / 1e6).text);
        canvas_wrap(canvas, STYLE_WARNING, problem->text);
    }
}

static void paint(struct ui *ui, struct canvas *canvas)
{
    if (!ui->view.present && ui->unseen && *ui->unseen)
        paint_unseen(ui->unseen, canvas);
    else if (!ui->view.present)
        paint_welcome(canvas);
    canvas_title(canvas, "Sources");
    ARRAY_FOR_EACH (source, &ui->links)
        paint_link(source, canvas);
    if (ui->problem_count)
        paint_problems(ui, canvas);
}

const struct page sources_page = {
    .title = "sources",
    .hints = "Esc back  ↑↓ scroll",
    .is_global = true,
    .paint = paint,
};
