/* Summaries survive the wire, and bad ones are refused with their cause. */
#include "protocol/histogram.h"
#include "tests/support/fake_program.h"
#include "tests/support/random.h"
#include "tests/support/unit.h"

#include <cJSON.h>

#define HEAD                                                                                 \
    "{\"format\":1,\"name\":\"a\",\"host\":\"h\",\"pid\":1,\"build\":\"\",\"run\":\"r\","    \
    "\"sequence\":1,\"time_ms\":1,\"uptime_ns\":1,\"window_ns\":1,\"last\":false,\"clock\":" \
    "\"tsc\""
#define ONE_PATH ",\"threads\":[{\"name\":\"t\"}],\"paths\":[{\"name\":\"p\"}]"

static void expect_refusal(const char *json, const char *cause)
{
    struct text error = {0};
    assert_null(summary_decode(json, strlen(json), &error));
    assert_contains(text_string(&error), cause);
    text_free(&error);
}

static void a_summary_reads_back_as_it_was_written(void **state)
{
    (void)state;
    struct fake_program *program = fake_start("quote\" and \x01 and \xff", 7);
    fake_frames(program, "main", 30, 16, 5);
    fake_calls(program, "main", "/한글>/한글/new\nline~", 30, 11, 11);
    struct summary *sent = fake_summary(program);
    sent->losses[LOSS_UNBALANCED] = 3;
    sent->cost_ns[SPAN_RUN] = (1ULL << 52) + 1;
    *pushed(&sent->gauges) = (struct summary_gauge){"/Ratio", 0.1, NAN, NAN};
    *pushed(&sent->gauges) = (struct summary_gauge){"/Bad", INFINITY, NAN, NAN};
    *pushed(&sent->tags) = (struct summary_tag){"map", "desert", true};
    struct summary_slow_frame *slow = pushed(&sent->slow_frames);
    *pushed(&slow->tags) = 0;
    *pushed(&slow->scopes) = (struct summary_blame){.path = 1, .self_ns = 80, .usual_ns = 0};
    const char *json = fake_publish(program);

    struct text error = {0}, again = {0};
    struct summary *read = summary_decode(json, strlen(json), &error);
    assert_string_equal(text_string(&error), "");
    assert_string_equal(read->name, "quote\" and \x01 and \xef\xbf\xbd");
    assert_int_equal(read->cost_ns[SPAN_RUN], (1ULL << 52) + 1);
    assert_true(read->gauges.items[0].value == 0.1 && isnan(read->gauges.items[1].value));
    assert_true(read->contexts.items[1].idle);
    assert_true(summary_encode(read, &again));
    assert_string_equal(text_string(&again), json);
    text_free(&again);
    summary_free(read);
    fake_free(program);
}

static void sums_of_time_pass_64_bits(void **state)
{
    (void)state;
    struct fake_program *program = fake_start("pool", 7);
    fake_calls(program, "worker", "/Job", 1, 1, 1);
    struct context_counters *sum = &fake_summary(program)->contexts.items[0].in[SPAN_RUN];
    struct context_counters more = {.calls.sum_ns = 0x1p63, .self_ns = 0x1p63};
    *sum = (struct context_counters){.framed_self_ns = -1};
    for (int i = 0; i < 3; i++)
        context_counters_add(sum, &more);

    struct text json = {0}, error = {0};
    assert_true(summary_encode(fake_summary(program), &json));
    assert_non_null(strstr(text_string(&json), "[0,27670116110564327424,27670116110564327424]"));
    struct summary *read = summary_decode(text_string(&json), text_length(&json), &error);
    assert_string_equal(text_string(&error), "");
    assert_true(read->contexts.items[0].in[SPAN_RUN].self_ns == 3 * 0x1p63);
    text_free(&json);
    summary_free(read);
    fake_free(program);
}

static void *no_malloc(size_t size)
{
    fail_msg("cJSON's allocator was asked for %zu bytes", size);
    return NULL;
}

static void encoding_calls_no_allocator_hook(void **state)
{
    (void)state;
    struct fake_program *program = fake_start("game", 7);
    fake_calls(program, "main", "/A", 1, 1, 1);
    cJSON_InitHooks(&(cJSON_Hooks){no_malloc, free});
    assert_contains(fake_publish(program), "\"run\":[1,1000000,");
    cJSON_InitHooks(NULL);
    fake_free(program);
}

static void unknown_fields_are_ignored(void **state)
{
    (void)state;
    const char *json = HEAD ONE_PATH ",\"new\":[{}],\"contexts\":[{\"also\":1,\"path\":0,"
                                     "\"run\":[2,5,5,0,0,\"\",1,4,0,0,\"more\",9]}]}\r\n";
    struct text error = {0};
    struct summary *summary = summary_decode(json, strlen(json), &error);
    assert_non_null(summary);
    assert_int_equal(summary->contexts.items[0].in[SPAN_RUN].calls.max_ns, 4);
    summary_free(summary);
}

static void bad_summaries_are_refused_with_the_cause(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"", "malformed JSON"},
        {HEAD, "malformed JSON"},
        {HEAD "} x", "malformed JSON"},
        {"[1]", "not a libprof summary"},
        {"{\"format\":\"1\"}", "\"format\" is not a number"},
        {"{\"format\":0}", "\"format\" is not a number from 1 up"},
        {"{\"format\":null}", "it has no format version"},
        {"{\"format\":2}", "version 2 is newer than version 1"},
        {"{\"format\":1}", "\"name\" is missing"},
        {HEAD ",\"pid\":2}", "\"pid\" appears twice"},
        {HEAD ",\"cost_ns\":-1}", "\"cost_ns\" is not a whole number"},
        {HEAD ",\"cost_ns\":1e999}", "\"cost_ns\" is not a whole number"},
        {HEAD ",\"paths\":7}", "\"paths\" is not an array"},
        {HEAD ",\"paths\":[{\"name\":\"a\",\"parent\":1},{\"name\":\"b\",\"parent\":0}]}", "cycle"},
        {HEAD ",\"paths\":[{\"name\":\"a\"},{\"name\":\"a\"}]}", "appears twice"},
        {HEAD ",\"paths\":[{\"name\":\"a/b\"}]}", "holds a slash"},
        {HEAD ONE_PATH ",\"contexts\":[{\"path\":1}]}", "not there"},
        {HEAD ONE_PATH ",\"contexts\":[{\"path\":0,\"caller\":0}]}", "cycle"},
        {HEAD ONE_PATH ",\"contexts\":[{\"path\":0,\"run\":[1,1,1,1,1,\"999:1\"]}]}", "malformed"},
        {HEAD ONE_PATH ",\"stacks\":[{\"thread\":1,\"tid\":1}]}", "not there"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_refusal(cases[i][0], cases[i][1]);

    struct text huge = {0};
    text_addf(&huge, "%*s", SUMMARY_MAX_BYTES + 1, "{}");
    expect_refusal(text_string(&huge), "4 MiB");
    text_free(&huge);

    text_add(&huge, HEAD ",\"paths\":[{\"name\":\"");
    for (int i = 0; i < 100; i++)
        text_add(&huge, "\xff");
    text_add(&huge, "\"}]}");
    expect_refusal(text_string(&huge), "longer than 255 bytes");
    text_free(&huge);
}

static void a_bucket_is_within_six_percent_of_what_fell_in_it(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int i = 0; i < 100000; i++) {
        uint64_t ns = (random_next(&seed) >> (9 + random_below(&seed, 55))) + 1;
        assert_near(histogram_value_ns(histogram_bucket(ns)) / (double)ns, 1, 0.059);
    }
}

static void single_frames_that_are_alike_take_one_character(void **state)
{
    (void)state;
    static const uint64_t ns[] = {16, 16600000, 16700000, 15800000, 33300000, 33300000, 900};
    struct text packed = {0};
    for (size_t i = 0; i < COUNT_OF(ns); i++)
        singles_pack(single_code(ns[i]), i ? single_code(ns[i - 1]) : 0, &packed);
    assert_int_equal(text_length(&packed), 10);
    double read[SINGLES_MOST];
    assert_int_equal(singles_unpack(text_string(&packed), read), COUNT_OF(ns));
    for (size_t i = 0; i < COUNT_OF(ns); i++)
        assert_near(read[i] / (double)ns[i], 1, 0.004);
    text_free(&packed);

    static const char *const one_then_bad[] = {"n1n", "n1 n1", "n1n!", "AA!", "__~"};
    for (size_t i = 0; i < COUNT_OF(one_then_bad); i++)
        assert_int_equal(singles_unpack(one_then_bad[i], read), 1);
}

static void a_histogram_packs_and_adds_up(void **state)
{
    (void)state;
    struct histogram histogram = {0};
    struct text packed = {0};
    assert_true(histogram_add_packed(&histogram, "57:3,10 90:1"));
    assert_true(histogram_add_packed(&histogram, "8:1 58:1,0,2"));
    histogram_pack(&histogram, &packed);
    assert_string_equal(text_string(&packed), "8:1 57:3,11 60:2 90:1");
    assert_near(histogram_quantile_ns(&histogram, 0.5), histogram_value_ns(58), 0);
    assert_near(histogram_quantile_ns(&histogram, 1), histogram_value_ns(90), 0);
    text_free(&packed);
}

static void the_map_agrees_with_a_plain_array(void **state)
{
    (void)state;
    uint64_t seed = 2, values[300] = {0};
    struct map map = {0};
    for (uint64_t step = 1; step < 20000; step++) {
        uint64_t key = random_below(&seed, COUNT_OF(values));
        const uint64_t *found = map_find(&map, key);
        assert_int_equal(found ? *found : 0, values[key]);
        values[key] = random_below(&seed, 3) ? step : 0;
        if (values[key])
            assert_true(map_put(&map, key, step));
        else
            map_remove(&map, key);
    }
    map_free(&map);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_summary_reads_back_as_it_was_written),
        cmocka_unit_test(sums_of_time_pass_64_bits),
        cmocka_unit_test(encoding_calls_no_allocator_hook),
        cmocka_unit_test(unknown_fields_are_ignored),
        cmocka_unit_test(bad_summaries_are_refused_with_the_cause),
        cmocka_unit_test(a_bucket_is_within_six_percent_of_what_fell_in_it),
        cmocka_unit_test(single_frames_that_are_alike_take_one_character),
        cmocka_unit_test(a_histogram_packs_and_adds_up),
        cmocka_unit_test(the_map_agrees_with_a_plain_array),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
