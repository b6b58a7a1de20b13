/* Dates and times as people spell them. */
#include "viewer/base/datetime.h"

#include "tests/support/unit.h"

#include <time.h>

/* 2026-03-01 14:05:09 in central Europe, an hour ahead of UTC. */
static const int64_t now_s = 1772370309, midnight_s = 1772319600;

static void expect_period(const char *text, int64_t start_s, int64_t length_s)
{
    struct period period;
    const char *fault = datetime_parse(text, 1000 * now_s, &period);
    if (fault)
        fail_msg("'%s' %s", text, fault);
    else if (period.start_ms != 1000 * start_s || period.end_ms != 1000 * (start_s + length_s))
        fail_msg("'%s' is off by %ld s, and %ld s long", text, period.start_ms / 1000 - start_s,
                 (period.end_ms - period.start_ms) / 1000);
}

static void every_spelling_of_a_date_is_that_whole_day(void **state)
{
    (void)state;
    const char *spellings[] = {"2026-03-01",  "2026-3-1",   " 2026/03/01\r\n",  "20260301",
                               "1.3.2026",    "1 Mar 2026", "March 1, 2026",    "MAR 1 2026",
                               "01-mar-2026", "2026.03.01", "Sun, 01 Mar 2026", "Today"};
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        expect_period(spellings[i], midnight_s, 86400);
    expect_period("yesterday", midnight_s - 86400, 86400);
    expect_period("2026-03-29", midnight_s + 28 * 86400, 23 * 3600);
}

static void times_are_local_unless_they_name_a_zone(void **state)
{
    (void)state;
    const char *to_the_second[] = {"2026-03-01 14:05:09",
                                   "2026-03-01T13:05:09Z",
                                   "2026-03-01T13:05:09.250Z",
                                   "2026-03-01t08:05:09-05:00",
                                   "2026-03-01 14:05:09 +0100",
                                   "2026-03-01 13:05:09 UTC",
                                   "2:05:09 PM",
                                   "Sun, 01 Mar 2026 13:05:09 GMT"};
    for (size_t i = 0; i < COUNT_OF(to_the_second); i++)
        expect_period(to_the_second[i], now_s, 1);
    expect_period("14:05", now_s - 9, 60);
    expect_period("yesterday 2pm", midnight_s - 10 * 3600, 60);
}

static void ages_and_unix_times_are_instants(void **state)
{
    (void)state;
    const char *spellings[] = {"90m",    "1.5h",        "1h30m",        "90 Minutes ago",
                               "-5400s", "@1772364909", "1772364909000"};
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        expect_period(spellings[i], now_s - 5400, 0);
    expect_period("1 week ago", now_s - 7 * 86400, 0);
    expect_period("now", now_s, 0);
}

static void what_is_unclear_is_named(void **state)
{
    (void)state;
    const char *cases[][2] = {
        {"01/03/2026", "day or the month"},
        {"26-03-01", "day or the month"},
        {"2026-02-30", "not in the calendar"},
        {"2026-10-25 02:30", "comes twice"},
        {"2026-03-29 02:30", "skipped"},
        {"2026-03-01 25:00", "not a time"},
        {"2026-03-01 14:05 EST", "not a time"},
        {"3 months", "not a time"},
        {"12", "not a time"},
        {"", "not a time"},
    };
    struct period period;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_contains(datetime_parse(cases[i][0], 1000 * now_s, &period), cases[i][1]);
}

static void what_is_written_reads_back(void **state)
{
    (void)state;
    struct text local = {0}, utc = {0};
    datetime_write(1000 * now_s, &local);
    datetime_write_utc(1000 * now_s + 7, &utc);
    assert_string_equal(text_string(&utc), "2026-03-01T13:05:09.007Z");
    expect_period(text_string(&local), now_s, 1);
    text_free(&local);
    text_free(&utc);
}

int main(void)
{
    setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1);
    tzset();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_spelling_of_a_date_is_that_whole_day),
        cmocka_unit_test(times_are_local_unless_they_name_a_zone),
        cmocka_unit_test(ages_and_unix_times_are_instants),
        cmocka_unit_test(what_is_unclear_is_named),
        cmocka_unit_test(what_is_written_reads_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
