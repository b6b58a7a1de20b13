/* Keeps the running sums of every series at some marks. The difference of two is a load. */
#include "viewer/model/change/load_log.h"

#include "viewer/base/or_die.h"
#include "viewer/model/scope_list.h"

enum {
    /* Entries are at most this part of their age apart, so the fastest level holds two. */
    GAP_ONE_IN = 16
};

struct logged_sums {
    double ms, calls;
};

struct load_entry {
    uint64_t mark;
    size_t count;
    struct logged_sums *sums;
};

static void add_entry(struct load_log *log, uint64_t mark)
{
    size_t size = log->sums.count * sizeof *log->sums.items;
    struct logged_sums *copy =
        memcpy(or_die(heap_resize(NULL, log->sums.count, sizeof *copy)), log->sums.items, size);
    *or_die(array_push(&log->entries)) = (struct load_entry){mark, log->sums.count, copy};
}

static void thin_entries(struct load_log *log, uint64_t now)
{
    struct load_entry *entries = log->entries.items;
    size_t kept = 1;
    for (size_t i = 1; i < log->entries.count; i++) {
        uint64_t next = i + 1 < log->entries.count ? entries[i + 1].mark : now;
        if (GAP_ONE_IN * (next - entries[kept - 1].mark) < now - next)
            heap_free(entries[i].sums);
        else
            entries[kept++] = entries[i];
    }
    log->entries.count = kept;
}

static bool has_exposed(const struct series_table *table)
{
    ARRAY_FOR_EACH (scope, &table->scopes)
        if (scope->exposure != EXPOSED_TO_NOTHING)
            return true;
    return false;
}

void load_log_add(struct load_log *log, const struct series_table *table, uint64_t from,
                  uint64_t to)
{
    if (!log->entries.count && !has_exposed(table))
        return;
    or_die(array_resize(&log->sums, table->scopes.count));
    if (!log->entries.count)
        add_entry(log, from);
    for (size_t i = 0; i < log->sums.count; i++) {
        log->sums.items[i].ms += table->scopes.items[i].sample.ms;
        log->sums.items[i].calls += table->scopes.items[i].sample_calls;
    }
    add_entry(log, to);
    thin_entries(log, to);
}

struct stretch {
    const struct load_entry *first, *last;
};

/* The entries that lie within two marks; or if those are fewer than two, the nearest. */
static struct stretch stretch_between(const struct load_log *log, uint64_t from, uint64_t to)
{
    const struct load_entry *first = log->entries.items;
    const struct load_entry *last = first + log->entries.count - 1;
    while (last > first + 1 && last->mark > to)
        last--;
    while (first + 1 < last && first->mark < from)
        first++;
    return (struct stretch){first, last};
}

static struct logged_sums sums_in(struct stretch stretch, size_t index)
{
    static const struct logged_sums none;
    struct logged_sums first = index < stretch.first->count ? stretch.first->sums[index] : none;
    struct logged_sums last = index < stretch.last->count ? stretch.last->sums[index] : none;
    return (struct logged_sums){last.ms - first.ms, last.calls - first.calls};
}

static struct loaded_scope scope_in(struct stretch stretch, const struct series_table *table,
                                    size_t index, double mean_ms, struct load *load)
{
    load->served_ms = load->wall_ms = (double)(stretch.last->mark - stretch.first->mark);
    for (size_t i = 0; i < table->scopes.count; i++) {
        const struct series *each = &table->scopes.items[i];
        struct logged_sums sums = sums_in(stretch, i);
        load->outer_calls += each->exposure == EXPOSED_TO_TRAFFIC ? sums.calls : 0;
        if (path_is_frames(each->path))
            load->frames += sums.calls;
        else if (each->is_loop && *each->path == '/')
            load_add_requests(load, each->id, sums.calls, sums.ms);
        if (!each->idle)
            load_add_path(load, each->id, each->path, sums.ms);
    }
    const struct series *scope = &table->scopes.items[index];
    double units = sums_in(stretch, scope->loop).calls;
    struct cost cost = {mean_ms * units, units, table->scopes.items[scope->loop].key};
    return (struct loaded_scope){
        load, cost, sums_in(stretch, index).calls,
        load_most_wait_ms(scope->path, cost.ms, scope->is_leaf ? cost.ms : 0)};
}

struct allowance load_log_allows(const struct load_log *log, const struct series_table *table,
                                 size_t index, const struct shift *shift)
{
    const struct series *scope = &table->scopes.items[index];
    if (!log->entries.count || scope->loop == NO_INDEX)
        return (struct allowance){0};
    struct load was = {0}, is = {0};
    struct stretch before = stretch_between(log, shift->first, shift->at);
    struct stretch after = stretch_between(log, shift->at, shift->last);
    struct allowance allowance =
        load_allows(scope->exposure, scope_in(before, table, index, shift->before_ms, &was),
                    scope_in(after, table, index, shift->after_ms, &is));
    load_free(&was);
    load_free(&is);
    return allowance;
}

void load_log_free(struct load_log *log)
{
    ARRAY_FOR_EACH (entry, &log->entries)
        heap_free(entry->sums);
    array_free(&log->entries);
    array_free(&log->sums);
}
