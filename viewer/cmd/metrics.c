/* profview metrics: keeps each process's latest summary, and serves them all to Prometheus. */
#include "viewer/export/metrics.h"

#include "protocol/address.h"
#include "viewer/cmd/batch.h"
#include "viewer/export/http.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>

#define DEFAULT_ADDRESS "127.0.0.1:7690"

enum {
    OPTION_SERVE,
    OPTION_MAX_SERIES,
};

enum {
    DEFAULT_MAX_SERIES = 50000
};

static const struct command_option options[] = {
    [OPTION_SERVE] = {"serve", "ADDRESS",
                      "answer /metrics on [HOST:]PORT (default: " DEFAULT_ADDRESS ")"},
    [OPTION_MAX_SERIES] = {"max-series", "N", "the most series in one scrape (default: 50000)"},
    {0},
};

struct exporter {
    pthread_mutex_t lock; /* over the rest, which the main loop and the HTTP thread share */
    struct fleet fleet;
    struct series_budget budget;
    bool warned;
};

static void write_page(void *context, struct text *page)
{
    struct exporter *exporter = context;
    pthread_mutex_lock(&exporter->lock);
    metrics_write(&exporter->fleet, &exporter->budget, monotonic_ns(), page);
    if (exporter->budget.omitted && !exporter->warned) {
        command_error("%zu series are left out: raise --max-series, or pick processes with --name",
                      exporter->budget.omitted);
        exporter->warned = true;
    }
    pthread_mutex_unlock(&exporter->lock);
}

static bool tick(void *context, const struct sources *sources)
{
    struct exporter *exporter = context;
    bool has_figures = exporter->fleet.processes.count;

    /* The loop would end with its files, whose figures have yet to be scraped. */
    while (has_figures && sources_finished(sources) && !batch_interrupted())
        poll(NULL, 0, BATCH_TICK_MS);
    return true;
}

static bool listen_on(const char *given, struct http_server *server)
{
    struct address address = {0};
    bool parsed = address_parse(&address, given, strlen(given));
    memcpy(server->name, address.host, sizeof server->name);
    int failure = parsed ? address_resolve(&address, 0) : 0;
    if (!parsed) {
        command_error("--serve %s: " ADDRESS_SYNTAX_ERROR, given);
    } else if (failure) {
        command_error("--serve %s: cannot look up the host: %s", given, gai_strerror(failure));
    } else if (!http_start(server, &address)) {
        command_error("--serve %s: cannot listen: %s", given, strerror(errno));
    } else {
        address.port = (uint16_t)server->port;
        fprintf(stderr, "profview: serving http://%s/metrics\n", address_format(&address).text);
    }
    return server->daemon;
}

static enum status run(const struct invocation *invocation)
{
    const char *address = invocation->values[OPTION_SERVE];
    double limit = DEFAULT_MAX_SERIES;
    if (!command_number(invocation, OPTION_MAX_SERIES, 100, 1e8, &limit))
        return STATUS_ERROR;

    struct exporter exporter = {.lock = PTHREAD_MUTEX_INITIALIZER, .budget.limit = (size_t)limit};
    struct http_server server = {.write_page = write_page, .context = &exporter};
    if (!listen_on(address ? address : DEFAULT_ADDRESS, &server))
        return STATUS_ERROR;
    struct batch batch = {
        .fleet = &exporter.fleet, .lock = &exporter.lock, .tick = tick, .context = &exporter};
    enum status status = batch_run(&invocation->sources, &batch);
    http_stop(&server);
    if (status == STATUS_OK && !batch_interrupted())
        status = command_error("nothing to serve: the sources hold no program that was asked for");
    series_budget_free(&exporter.budget);
    fleet_free(&exporter.fleet);
    return status;
}

const struct command metrics_command = {
    .name = "metrics",
    .operands = "[SOURCE...]",
    .purpose = "serve counters and histograms to Prometheus",
    .takes_sources = true,
    .options = options,
    .run = run,
};
