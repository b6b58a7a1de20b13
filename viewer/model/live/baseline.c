/* What each row cost until the user took a baseline, against what it has cost since. */
#include "viewer/model/live/baseline.h"

#include "viewer/base/or_die.h"

/* Of a row, or of a loop's work. */
struct account {
    uint64_t key;
    struct cost opening, latest; /* of the whole run until then */
    struct tally tally;
};

static uint64_t key_of(enum tree_kind tree, const struct row *row)
{
    return hash_number(row->id, tree);
}

static void ledger_free(struct ledger *ledger)
{
    array_free(&ledger->accounts);
    map_free(&ledger->account_of);
    *ledger = (struct ledger){0};
}

static struct account *account_find(const struct ledger *ledger, uint64_t key)
{
    const uint64_t *index = map_find(&ledger->account_of, key);
    return index ? &ledger->accounts.items[*index] : NULL;
}

static struct account *account_open(struct ledger *ledger, uint64_t key, struct cost opening)
{
    or_die(map_put(&ledger->account_of, key, ledger->accounts.count));
    struct account *account = or_die(array_push(&ledger->accounts));
    *account = (struct account){.key = key, .opening = opening, .latest = opening};
    return account;
}

static void ledger_book(struct ledger *ledger, uint64_t key, struct cost whole_run)
{
    struct account *account = account_find(ledger, key);
    if (!account) {
        /* A new row cost nothing in the frames that its loop ran before this stretch. */
        const struct account *loop = account_find(ledger, whole_run.loop);
        account = account_open(ledger, key,
                               (struct cost){0, loop ? loop->opening.units : 0, whole_run.loop});
    }
    tally_add(&account->tally, cost_since(whole_run, account->latest));
    account->latest = whole_run;
}

static void ledger_add(void *context, const struct summary *summary)
{
    struct ledger *ledger = context;
    struct figures figures = {0};
    for (enum tree_kind tree = TREE_PATHS; tree <= TREE_CALLS; tree++) {
        or_die(
            figures_compute(&figures, summary, (struct figures_request){tree, NO_INDEX, HALF_CUT}));
        ARRAY_FOR_EACH (row, &figures.rows)
            ledger_book(ledger, key_of(tree, row), cost_of_row(&figures, row, SPAN_RUN));
    }
    figures_free(&figures);
    for (uint32_t thread = 0; thread < summary->threads.count; thread++) {
        struct cost work = cost_of_loop(summary, thread, SPAN_RUN);
        if (work.loop)
            ledger_book(ledger, work.loop, work);
        if (thread == headline_loop(summary))
            ledger->headline_key = work.loop;
    }
}

/* In the baseline's own run the stretch starts where the baseline ended; in others, at zero. */
static void restart_after(struct baseline *baseline, uint64_t process_id)
{
    ledger_free(&baseline->after);
    baseline->after.process_id = process_id;
    if (process_id != baseline->before.process_id)
        return;
    baseline->after.until = baseline->before.until;
    ARRAY_FOR_EACH (account, &baseline->before.accounts)
        account_open(&baseline->after, account->key, account->latest);
}

void baseline_follow(struct baseline *baseline, const struct timeline *timeline,
                     const struct sight *sight)
{
    struct ledger *after = &baseline->after;
    if (after->process_id != sight->id || after->until > sight->time)
        restart_after(baseline, sight->id);
    timeline_replay(timeline, sight, after->until, TALLY_BATCHES, ledger_add, after);
    if (after->until < sight->time)
        after->until = sight->time;
}

void baseline_take(struct baseline *baseline, const struct timeline *timeline,
                   const struct sight *sight)
{
    if (baseline->before.process_id == sight->id && baseline->before.until >= sight->time)
        baseline_clear(baseline);
    baseline_follow(baseline, timeline, sight);
    struct ledger taken = baseline->after;
    baseline->after = (struct ledger){0};
    baseline_clear(baseline);
    *baseline = (struct baseline){.name = or_die(strdup(sight->summary->name)),
                                  .pid = sight->summary->pid,
                                  .time_ms = sight->summary->time_ms,
                                  .before = taken};
}

bool baseline_applies(const struct baseline *baseline, const struct sight *sight)
{
    return baseline->name && strcmp(baseline->name, sight->summary->name) == 0;
}

static const struct tally *tally_of(const struct ledger *ledger, uint64_t key)
{
    static const struct tally empty;
    const struct account *account = account_find(ledger, key);
    return account ? &account->tally : &empty;
}

static struct change change_of(const struct baseline *baseline, uint64_t before_key, uint64_t key)
{
    /* Until a frame has ended or a summary has come, nothing has vanished: it is just too soon. */
    const struct ledger *before = &baseline->before, *after = &baseline->after;
    bool too_soon = before->headline_key ? !tally_of(after, after->headline_key)->batch_count
                                         : after->until == before->until;
    const struct tally *since = tally_of(after, key);
    return change_between(too_soon && !since->batch_count ? since : tally_of(before, before_key),
                          since);
}

struct change baseline_change(const struct baseline *baseline, enum tree_kind tree,
                              const struct row *row)
{
    return change_of(baseline, key_of(tree, row), key_of(tree, row));
}

struct change baseline_work_change(const struct baseline *baseline)
{
    return change_of(baseline, baseline->before.headline_key, baseline->after.headline_key);
}

void baseline_clear(struct baseline *baseline)
{
    free(baseline->name);
    ledger_free(&baseline->before);
    ledger_free(&baseline->after);
    *baseline = (struct baseline){0};
}
