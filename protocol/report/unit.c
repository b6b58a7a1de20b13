/* Numbers as text. A program may call prof_report in each frame, and printf is slow at doubles. */
#include "protocol/report/unit.h"

#include <locale.h>
#include <math.h>

static const double powers_of_ten[] = {1,   1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                       1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};

/* For the rare number that is too large or too small for the rest of this file. */
static void write_with_printf(bool fixed, int precision, double value, struct text *out)
{
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    locale_t callers = uselocale(plain);
    text_addf(out, fixed ? "%.*f" : "%.*g", precision, value);
    uselocale(callers);
    freelocale(plain);
}

/* Rounds value * scale as printf would: by the exact product, and a tie to the even number. */
static uint64_t round_product(double value, double scale)
{
    double product = value * scale;
    uint64_t whole = (uint64_t)(int64_t)product;
    double excess = product - (double)(int64_t)whole - 0.5;
    if (excess == 0)
        excess = fma(value, scale, -product);
    return whole + (excess == 0 ? whole % 2 : excess > 0);
}

void decimal_write(double value, int decimals, const char *suffix, struct text *out)
{
    if (fabs(value) * powers_of_ten[decimals] < 1e15) {
        char digits[24], *end = digits + sizeof digits, *first = end;
        uint64_t rest = round_product(fabs(value), powers_of_ten[decimals]);
        for (int written = 0; rest || written <= decimals; written++, rest /= 10) {
            if (written && written == decimals)
                *--first = '.';
            *--first = (char)('0' + rest % 10);
        }
        if (signbit(value))
            *--first = '-';
        text_add_bytes(out, first, (size_t)(end - first));
    } else {
        write_with_printf(true, decimals, value, out);
    }
    if (*suffix)
        text_add(out, suffix);
}

void significant_write(double value, int digits, struct text *out)
{
    double size = fabs(value);
    if (value != 0 && !(size >= 1e-4 && size < powers_of_ten[digits] - 0.5)) {
        write_with_printf(false, digits, value, out);
        return;
    }
    int decimals = 0;
    while (value != floor(value) && size * powers_of_ten[decimals] < powers_of_ten[digits - 1])
        decimals++;
    for (uint64_t rounded = round_product(size, powers_of_ten[decimals]);
         decimals && rounded % 10 == 0; rounded /= 10)
        decimals--;
    decimal_write(value, decimals, "", out);
}

/* Three significant digits from 1 up, and a suffix from 10,000 up: five characters at most. */
static void write_brief(double value, struct text *out)
{
    static const char *const suffixes[] = {"", "k", "M", "G", "T", "P", "E"};
    size_t suffix = 0;
    for (; value >= (suffix ? 999.5 : 9999.5) && suffix + 1 < COUNT_OF(suffixes); suffix++)
        value /= 1000;
    if (value >= 9999.5)
        text_addf(out, "%.0e", value * 1e18);
    else
        decimal_write(value, (value < 99.95) + (value < 9.995), suffixes[suffix], out);
}

static void write_ms(double ms, struct text *out)
{
    if (ms >= 5e-7 && ms < 0.0009995) {
        decimal_write(ms * 1e6, 0, "ns", out);
    } else if (ms < 9999.9995) {
        decimal_write(ms, 3, "", out);
    } else if (ms < 9999999e3) {
        decimal_write(ms / 1e3, ms < 999999.5 ? 3 : 0, "s", out);
    } else {
        write_brief(ms / 1e3, out);
        text_add(out, "s");
    }
}

static void write_count(double count, struct text *out)
{
    if (count > 0 && count < 0.005)
        text_add(out, "<0.01");
    else if (count < 9999999.5 && (count == floor(count) || count >= 99.95))
        decimal_write(count, 0, "", out);
    else
        write_brief(count, out);
}

void unit_write(enum unit unit, double value, struct text *out)
{
    if (isnan(value))
        return;
    if (value < 0)
        text_add(out, "-");
    value = fabs(value);
    if (unit == UNIT_MS)
        write_ms(value, out);
    else if (unit == UNIT_COUNT)
        write_count(value, out);
    else if (unit == UNIT_PERCENT && value < 999.95)
        decimal_write(value, 1, "", out);
    else
        write_brief(value, out);
    if (unit == UNIT_PERCENT || unit == UNIT_FACTOR)
        text_add(out, unit == UNIT_PERCENT ? "%" : "x");
}

void duration_write(double ms, struct text *out)
{
    double seconds = floor(ms / 1e3 + 0.05), minutes = floor(seconds / 60);
    double hours = floor(minutes / 60);
    if (isnan(ms)) {
        text_add(out, "-");
    } else if (ms < 0.0009995) {
        decimal_write(ms * 1e6, 0, " ns", out);
    } else if (ms < 0.9995) {
        decimal_write(ms * 1e3, ms < 0.00995, " us", out);
    } else if (ms < 999.5) {
        decimal_write(ms, ms < 99.95, " ms", out);
    } else if (seconds < 60) {
        decimal_write(ms / 1e3, 1, " s", out);
    } else if (minutes < 60) {
        decimal_write(minutes, 0, "m", out);
    } else if (hours < 24) {
        text_addf(out, "%dh%02dm", (int)hours, (int)minutes % 60);
    } else {
        decimal_write(floor(hours / 24), 0, fmod(hours, 24) < 10 ? "d0" : "d", out);
        decimal_write(fmod(hours, 24), 0, "h", out);
    }
}
