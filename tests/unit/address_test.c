/* Every form of a TCP address that the docs name, and what is none. */
#include "protocol/address.h"

#include "tests/support/unit.h"

#include <stdio.h>
#include <string.h>

static void check(const char *given, const char *expected)
{
    struct address address;
    bool parsed = address_parse(&address, given, strlen(given));
    struct address_text found = address_format(&address);
    assert_string_equal(parsed ? found.text : "refused", expected);
}

static void each_form_is_read(void **state)
{
    (void)state;
    check("7600", "127.0.0.1:7600");
    check(":7600", "127.0.0.1:7600");
    check("tcp://7600", "127.0.0.1:7600");
    check("TCP://eu-2:65535/", "eu-2:65535");
    check("tcp://[::1]:7600", "[::1]:7600");
    check("[fe80::1%eth0]:1", "[fe80::1%eth0]:1");
    check("*:0", "0.0.0.0:0");
}

static void anything_else_is_refused(void **state)
{
    (void)state;
    static const char *const wrong[] = {
        "",     "tcp://", "eu-2",    "eu-2:", "a:65536", "a:4294967297", "a:+1",
        "a: 1", "a:1x",   "::1:760", "[]:1",  "[::1]",   "udp://a:1",    "a/b:1",
    };
    for (size_t i = 0; i < sizeof wrong / sizeof *wrong; i++)
        check(wrong[i], "refused");

    char long_one[1000];
    for (int digits = ADDRESS_HOST_SIZE; digits < 900; digits++) {
        snprintf(long_one, sizeof long_one, "%0*d:1", digits, 0);
        check(long_one, "refused");
    }
}

static void one_of_a_list_is_read_and_resolved(void **state)
{
    (void)state;
    struct address address;
    assert_true(address_parse(&address, "tcp://127.1:76,tcp://b:2", strlen("tcp://127.1:76")));
    assert_int_equal(address_resolve(&address, AI_NUMERICHOST), 0);
    assert_string_equal(address.host, "127.0.0.1");
    assert_int_equal(ntohs(address.socket.v4.sin_port), 76);

    assert_true(address_parse(&address, "name:1", strlen("name:1")));
    assert_int_equal(address_resolve(&address, AI_NUMERICHOST), EAI_NONAME);
    assert_string_equal(address.host, "name");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_form_is_read),
        cmocka_unit_test(anything_else_is_refused),
        cmocka_unit_test(one_of_a_list_is_read_and_resolved),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
