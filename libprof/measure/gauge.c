/* Gauges: numbers that the program reports, of which the latest is kept. */
#include "libprof/measure/gauge.h"

#include "libprof/base/loss.h"
#include "libprof/base/symbol.h"
#include "libprof/prof.h"
#include "protocol/containers/utf8.h"

static struct gauge {
    const struct symbol *symbol; /* published after the first value */
    double value;
} gauges[MAX_GAUGES];

static const struct symbol past_the_limit = {.index = MAX_GAUGES};

/* A gauge is the process's, so its path is absolute however it is written. */
static const struct symbol *resolve(const char *name)
{
    char path[SUMMARY_MAX_NAME + 1] = "/";
    utf8_copy(path + 1, sizeof path - 1, name + strspn(name, "/"));
    const struct symbol *symbol = symbol_intern(SYMBOL_GAUGE, NULL, 0, path);
    if (!symbol)
        loss_note(LOSS_GAUGES);
    return symbol ? symbol : &past_the_limit;
}

void prof_set_gauge(struct prof_site *site, double value)
{
    const struct symbol *symbol = LOAD_ACQUIRE(site->scope);
    if (!symbol) {
        symbol = resolve(site->name);
        STORE_RELEASE(site->scope, symbol);
    }
    if (symbol == &past_the_limit)
        return;
    struct gauge *gauge = &gauges[symbol->index];
    __atomic_store(&gauge->value, &value, __ATOMIC_RELAXED);
    STORE_RELEASE(gauge->symbol, symbol);
}

bool gauge_read(unsigned index, struct summary_gauge *gauge)
{
    const struct symbol *symbol = LOAD_ACQUIRE(gauges[index].symbol);
    if (symbol) {
        gauge->name = symbol->text;
        __atomic_load(&gauges[index].value, &gauge->value, __ATOMIC_RELAXED);
    }
    return symbol != NULL;
}
