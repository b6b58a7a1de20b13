/* The sources and their problems. With no process yet, this is the first screen. */
#include "viewer/tui/page.h"

#include <inttypes.h>

enum {
    INDENT = 3,
    STATE_WIDTH = 9,
};

static void paint_welcome(struct sheet *sheet)
{
    sheet_title(sheet, "No profiled program is running yet. One that starts shows up here.");
    sheet_next_line(sheet);
    sheet->x = INDENT;
    sheet_block(sheet, STYLE_ACCENT,
                "#include <prof.h>\n"
                "PROF_SCOPE(\"/Update\");  /* times the rest of a block */\n"
                "prof_frame();           /* once a frame, if any */\n"
                "\n"
                "cc game.c $(pkg-config --cflags --libs libprof)\n");
    sheet_next_line(sheet);
    sheet->x = INDENT;
    sheet_wrap(sheet, STYLE_PLAIN,
               "A program must run as the same user as profview, with the same PROF_DIR. For "
               "another machine, run profview ssh://user@host.");
}

static void paint_link(const struct ui_link *link, struct sheet *sheet)
{
    static const struct {
        const char *word;
        enum style style;
    } states[] = {
        [UI_LINK_UP] = {"watching", STYLE_GOOD},
        [UI_LINK_LOST] = {"lost", STYLE_ALARM},
        [UI_LINK_ENDED] = {"ended", STYLE_FAINT},
        [UI_LINK_FAILED] = {"failed", STYLE_ALARM},
    };
    bool reading = link->state == UI_LINK_UP && link->read_percent >= 0;
    sheet->x = INDENT;
    sheet_cell(sheet, states[link->state].style, STATE_WIDTH, ALIGN_LEFT,
               reading ? phrase_format("read %.0f%%", link->read_percent).text
                       : states[link->state].word);
    sheet_wrap(sheet, STYLE_PLAIN, link->label);
}

static void paint_problems(const struct ui *ui, struct sheet *sheet)
{
    sheet_title(sheet,
                ui->problem_count > ui->problems.count
                    ? phrase_format("The latest of %" PRIu64 " problems", ui->problem_count).text
                    : "Problems");
    for (size_t i = ui->problems.count; i--;) {
        const struct message *problem = &ui->problems.items[i];
        sheet->x = INDENT;
        sheet_cell(sheet, STYLE_FAINT, STATE_WIDTH, ALIGN_LEFT,
                   phrase_ago((double)(ui->now_ns - problem->time_ns) / 1e6).text);
        sheet_wrap(sheet, STYLE_WARNING, problem->text);
    }
}

static void paint(struct ui *ui, struct sheet *sheet)
{
    if (!ui->scene.present)
        paint_welcome(sheet);
    sheet_title(sheet, "Sources");
    ARRAY_FOR_EACH (link, &ui->links)
        paint_link(link, sheet);
    if (ui->problem_count)
        paint_problems(ui, sheet);
}

const struct page sources_page = {
    .title = "sources",
    .hints = "Esc back  ↑↓ scroll",
    .stands_alone = true,
    .paint = paint,
};
