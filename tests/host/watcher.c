/* A subscriber at the address given. It prints each summary, checks that its figures are possible,
 * and adds a byte to the file that is named after its pid in the folder given. */
#include "protocol/codec.h"
#include "protocol/figures.h"

#include <err.h>
#include <nanomsg/nn.h>
#include <nanomsg/pubsub.h>
#include <stdio.h>
#include <unistd.h>

static void check_figures(const struct summary *summary)
{
    struct figures figures = {0};
    if (!figures_compute(&figures, summary, FIGURES_DEFAULT))
        errx(1, "out of memory");
    double longest_ms = (double)summary->uptime_ns / 1e6 * 1.01 + 1000;
    ARRAY_FOR_EACH (row, &figures.rows)
        for (enum span span = SPAN_RUN; span < SPAN_COUNT; span++)
            if (row->in[span].share_percent > 100.001 || row->in[span].avg_ms > longest_ms)
                errx(1, "%s has a share of %g%% and an average of %g ms", row->name,
                     row->in[span].share_percent, row->in[span].avg_ms);
    figures_free(&figures);
}

static void take(const char *json, size_t length)
{
    struct text text = {0};
    struct summary *summary = summary_decode(json, length, &text);
    if (!summary)
        errx(1, "a bad summary: %s", text_string(&text));
    check_figures(summary);
    fwrite(json, 1, length, stdout);
    fflush(stdout);

    text_add_number(&text, summary->pid);
    FILE *tally = fopen(text_string(&text), "a");
    if (!tally || fputc('.', tally) == EOF || fclose(tally) != 0)
        err(1, "%s", text_string(&text));
    text_free(&text);
    summary_free(summary);
}

int main(int argc, char **argv)
{
    if (argc != 3 || chdir(argv[2]) != 0)
        errx(2, "usage: watcher ADDRESS FOLDER");
    int socket = nn_socket(AF_SP, NN_SUB), limit = SUMMARY_MAX_BYTES;
    if (nn_setsockopt(socket, NN_SUB, NN_SUB_SUBSCRIBE, "", 0) != 0 ||
        nn_setsockopt(socket, NN_SOL_SOCKET, NN_RCVMAXSIZE, &limit, sizeof limit) != 0 ||
        nn_bind(socket, argv[1]) < 0)
        err(1, "%s", argv[1]);
    for (;;) {
        char *json;
        int length = nn_recv(socket, &json, NN_MSG, 0);
        if (length < 0)
            continue;
        take(json, (size_t)length);
        nn_freemsg(json);
    }
}
