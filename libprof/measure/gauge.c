/* Gauges: numbers that the program reports, with the least and the greatest of each. */
#include "libprof/measure/gauge.h"

#include "libprof/base/loss.h"
#include "libprof/measure/site.h"

#include <math.h>

#define SIGN (1ULL << 63)
#define EXPONENT (0x7ffULL << 52)

/* The extremes are compared as integers, since a game may trap on comparing a NaN. */
static struct gauge {
    const struct symbol *symbol; /* released after the first value */
    double value;
    uint64_t highest, lowest; /* a rank, and the complement of one; 0 until a value is finite */
} gauges[MAX_GAUGES];

/* Rises with the number. */
static uint64_t rank_of(uint64_t bits)
{
    return bits & SIGN ? ~bits : bits | SIGN;
}

static double value_of(uint64_t rank)
{
    uint64_t bits = rank & SIGN ? rank & ~SIGN : ~rank;
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): it does not see the swap */
static void raise_to(uint64_t *extreme, uint64_t rank)
{
    for (uint64_t before = LOAD(*extreme); rank > before && !COMPARE_SWAP(*extreme, &before, rank);)
        continue;
}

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
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    if ((bits & EXPONENT) != EXPONENT) {
        raise_to(&gauge->highest, rank_of(bits));
        raise_to(&gauge->lowest, ~rank_of(bits));
    }
    __atomic_store(&gauge->value, &value, __ATOMIC_RELAXED);
    STORE_RELEASE(gauge->symbol, symbol);
}

bool gauge_read(unsigned index, struct summary_gauge *gauge)
{
    const struct gauge *kept = &gauges[index];
    const struct symbol *symbol = LOAD_ACQUIRE(kept->symbol);
    if (!symbol)
        return false;
    uint64_t lowest = LOAD(kept->lowest), highest = LOAD(kept->highest);
    *gauge = (struct summary_gauge){symbol->text, 0, lowest ? value_of(~lowest) : NAN,
                                    highest ? value_of(highest) : NAN};
    __atomic_load(&kept->value, &gauge->value, __ATOMIC_RELAXED);
    return true;
}

void gauges_copy(struct gauge_values *values)
{
    struct summary_gauge gauge;
    values->count = 0;
    for (unsigned i = 0; i < GAUGES_COPIED; i++)
        if (gauge_read(i, &gauge))
            values->items[values->count++] = (struct gauge_value){gauge.name, gauge.value};
}

void gauges_after_fork(void)
{
    for (struct gauge *gauge = gauges; gauge < gauges + MAX_GAUGES && gauge->symbol; gauge++)
        gauge->highest = gauge->lowest = 0;
}
