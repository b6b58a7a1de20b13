/* Gauges: numbers that the program reports, of which the latest is kept. */
#include "libprof/measure/gauge.h"

#include "libprof/base/loss.h"
#include "libprof/measure/site.h"

#include <math.h>

static struct gauge {
    const struct symbol *symbol; /* released after the first value */
    double value;
} gauges[MAX_GAUGES];

static const struct symbol past_the_limit = {.index = MAX_GAUGES};

/* A gauge is the process's, so its path is absolute however it is written. */
static __attribute__((noinline)) const struct symbol *resolve(const struct symbol *site)
{
    char path[1 + MAX_SITE_NAME + 1] = "/";
    stpcpy(path + 1, site->text + strspn(site->text, "/"));
    const struct symbol *symbol = symbol_intern(SYMBOL_GAUGE, NULL, 0, path);
    const struct symbol *known = symbol ? symbol : &past_the_limit;
    if (!EXCHANGE(((struct symbol *)site)->related, known) && !symbol)
        loss_note(LOSS_GAUGES);
    return known;
}

void gauge_set(const struct symbol *site, double value)
{
    if (site == &overflow_site) {
        COMPARE_SWAP(losses[LOSS_GAUGES], &(uint64_t){0}, 1); /* there is no telling how many */
        return;
    }
    const struct symbol *symbol = LOAD_ACQUIRE(site->related); /* pairs with resolve's exchange */
    symbol = symbol ? symbol : resolve(site);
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
        *gauge = (struct summary_gauge){symbol->text, NAN, NAN, NAN};
        __atomic_load(&gauges[index].value, &gauge->value, __ATOMIC_RELAXED);
    }
    return symbol != NULL;
}
