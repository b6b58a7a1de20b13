/* Recordings as users save them, and as crashes leave them. */
#include "viewer/source/splitter.h"

#include "tests/support/fake_program.h"
#include "tests/support/random.h"
#include "tests/support/unit.h"

#include <cJSON.h>
#include <inttypes.h>

enum {
    SAMPLES = 3
};

/* Successive summaries of one program. Their sequence numbers are 1, 2 and 3. */
static char *compact[SAMPLES], *indented[SAMPLES];

static int make_samples(void **state)
{
    (void)state;
    struct fake_program *program = fake_start("a \"name\" with {\"format\": in it }\\", 7);
    fake_summary(program)->build = "a /* b */ \\\" // c";
    for (int i = 0; i < SAMPLES; i++) {
        fake_calls(program, "main", "/Step>/Step/Solve", 10, 2, 2);
        compact[i] = strdup(fake_publish(program));
        cJSON *tree = cJSON_Parse(compact[i]);
        indented[i] = cJSON_Print(tree);
        cJSON_Delete(tree);
    }
    fake_free(program);
    return 0;
}

static int free_samples(void **state)
{
    (void)state;
    for (int i = 0; i < SAMPLES; i++) {
        free(compact[i]);
        free(indented[i]);
    }
    return 0;
}

static void drain(struct splitter *splitter, struct text *log)
{
    for (struct piece piece; splitter_next(splitter, &piece);) {
        if (!piece.summary) {
            text_addf(log, "[%" PRIu64 ": %s]", piece.line, piece.error);
            continue;
        }
        const char *expected = compact[piece.summary->sequence - 1];
        assert_int_equal(piece.json_length, strlen(expected));
        assert_memory_equal(piece.json, expected, piece.json_length);
        text_addf(log, "%" PRIu64, piece.summary->sequence);
        summary_free(piece.summary);
    }
}

/* Splits the input in reads of random sizes up to `most`, and frees it. The log has the sequence
 * number of each summary, and "[line: cause]" for each skip. */
static const char *split(struct text *input, size_t most)
{
    static struct text log;
    static uint64_t seed;
    text_truncate(&log, 0);
    struct splitter splitter = {0};
    for (size_t at = 0, length; at < text_length(input); at += length) {
        length = 1 + random_below(&seed, most);
        length = length < text_length(input) - at ? length : text_length(input) - at;
        splitter_add(&splitter, text_string(input) + at, length);
        drain(&splitter, &log);
        assert_true(text_length(&splitter.input) <= 2 * (size_t)SUMMARY_MAX_BYTES + most);
    }
    splitter_end(&splitter);
    drain(&splitter, &log);
    splitter_free(&splitter);
    text_free(input);
    return text_string(&log);
}

#define assert_splits(expected, ...)                            \
    for (size_t most_ = 1; most_ <= 1 << 15; most_ <<= 5) {     \
        struct text input_ = {0};                               \
        text_addf(&input_, __VA_ARGS__);                        \
        assert_string_equal(split(&input_, most_), (expected)); \
    }

static void line_ends_and_marks_change_nothing(void **state)
{
    (void)state;
    assert_splits("123", "%s\n%s\n%s\n", compact[0], compact[1], compact[2]);
    assert_splits("123", "%s\r\n%s\r\n%s", compact[0], compact[1], compact[2]);
    assert_splits("123", "%s\r%s\r%s\r", compact[0], compact[1], compact[2]);
    assert_splits("123", "%s%s%s", compact[0], compact[1], compact[2]);
    assert_splits("12", "\n \r\n\t%s  \n\n\n%s\n\n", compact[0], compact[1]);
    assert_splits("12", "\xef\xbb\xbf%s\n\xef\xbb\xbf%s\n", compact[0], compact[1]);
}

static void indented_summaries_come_out_on_one_line(void **state)
{
    (void)state;
    assert_splits("123", "%s\n%s\n%s", indented[0], compact[1], indented[2]);
    assert_splits("12", "[\n%s,\n%s\n]\n", indented[0], indented[1]);
}

static void a_cut_anywhere_costs_only_its_own_summary(void **state)
{
    (void)state;
    for (int kept = 1; compact[1][kept]; kept++) {
        struct text input = {0};
        text_addf(&input, "%s\n%.*s%s\n%.*s", compact[0], kept, compact[1], compact[2], kept,
                  compact[1]);
        assert_string_equal(split(&input, 4096),
                            "1[2: the summary is cut off]3[3: the summary is cut off]");
    }
}

static void a_cut_indented_summary_is_reported(void **state)
{
    (void)state;
    assert_splits("[1: the summary is cut off]", "%.100s", indented[0]);
    assert_splits("[1: the summary is cut off]2", "%.100s\n%s", indented[0], indented[1]);
    assert_splits("[1: the summary is cut off]2", "%.100s\n%s", indented[0], compact[1]);
}

static void each_bad_line_is_named_with_its_cause(void **state)
{
    (void)state;
    assert_splits("[1: not a summary]1[3: not a summary]2", "hello\n%s\nlog: %s\n", compact[0],
                  compact[1]);
    struct text input = {0};
    text_addf(&input, "{\"format\":99}\n{\"format\":1,,}\n%s\n", compact[0]);
    const char *log = split(&input, 100);
    assert_contains(log, "99");
    assert_contains(log, "][2: ");
    assert_contains(log, "]1");
    text_add(&input, "{\"format\":99}");
    assert_contains(split(&input, 100), "99");
}

static void oversized_input_is_skipped_in_bounded_memory(void **state)
{
    (void)state;
    for (int mebibytes = 5; mebibytes < 30; mebibytes += 20) {
        struct text input = {0};
        text_addf(&input, "{\"format\":1,\"x\":\"%*s\"}\n%s\n?", mebibytes << 20, "", compact[0]);
        assert_string_equal(split(&input, 1 << 17),
                            "[1: larger than the 4 MiB that a summary may be]1[3: not a summary]");
    }
    struct text input = {0};
    text_add(&input, "{\n");
    for (int i = 0; i < 20; i++)
        text_addf(&input, "  \"x\": \"%*s\",\n", 1 << 20, "");
    text_addf(&input, "}\n%s\n", indented[0]);
    assert_string_equal(split(&input, 1 << 17),
                        "[1: larger than the 4 MiB that a summary may be]1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(line_ends_and_marks_change_nothing),
        cmocka_unit_test(indented_summaries_come_out_on_one_line),
        cmocka_unit_test(a_cut_anywhere_costs_only_its_own_summary),
        cmocka_unit_test(a_cut_indented_summary_is_reported),
        cmocka_unit_test(each_bad_line_is_named_with_its_cause),
        cmocka_unit_test(oversized_input_is_skipped_in_bounded_memory),
    };
    return cmocka_run_group_tests(tests, make_samples, free_samples);
}
