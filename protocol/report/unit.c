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

/* From a minute up: "4m05s", "2h05m", "3d04h", "213d". */
static void write_long_time(double ms, struct text *out)
{
    double seconds = floor(ms / 1e3 + 0.05), minutes = floor(seconds / 60);
    double hours = floor(minutes / 60), days = floor(hours / 24);
    if (minutes < 60) {
        text_addf(out, "%dm%02ds", (int)minutes, (int)seconds % 60);
    } else if (hours < 24) {
        text_addf(out, "%dh%02dm", (int)hours, (int)minutes % 60);
    } else if (days < 100) {
        text_addf(out, "%dd%02dh", (int)days, (int)hours % 24);
    } else {
        write_brief(days, out);
        text_add(out, "d");
    }
}

/* The step between two neighbouring times of that many digits, in ns. */
static double step_of(double ns, int digits)
{
    double step = 1;
    while (ns / step >= powers_of_ten[digits] - 0.5 && step < 1e18)
        step *= 10;
    return step;
}

void time_write(double ms, int digits, const char *gap, struct text *out)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    if (ms >= 59950) {
        write_long_time(ms, out);
        return;
    }
    double step = step_of(ms * 1e6, digits), ns = step * floor(ms * 1e6 / step + 0.5);
    size_t unit = 0;
    while (ns >= powers_of_ten[3 * unit + 3])
        unit++;
    int decimals = 0;
    while (step * powers_of_ten[decimals] < powers_of_ten[3 * unit])
        decimals++;
    if (ms > 0 && ns == 0)
        text_addf(out, "<1%s", gap);
    else
        decimal_write(ns / powers_of_ten[3 * unit], decimals, gap, out);
    text_add(out, units[unit]);
}

int rough_digits(double ms, double least_ms, double most_ms)
{
    double step = step_of(ms * 1e6, ROUGH_DIGITS), fine = step_of(ms * 1e6, TIME_DIGITS) / 2;
    double ns = step * floor(ms * 1e6 / step + 0.5);
    return ns < least_ms * 1e6 - fine || ns > most_ms * 1e6 + fine ? TIME_DIGITS : ROUGH_DIGITS;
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
    if (unit_is_time(unit) && value == 0)
        text_add(out, "0");
    else if (unit_is_time(unit))
        time_write(value, unit == UNIT_MS ? TIME_DIGITS : ROUGH_DIGITS, "", out);
    else if (unit == UNIT_COUNT)
        write_count(value, out);
    else if (unit == UNIT_PERCENT && value < 999.95)
        decimal_write(value, value < 99.95, "", out);
    else
        write_brief(value, out);
    if (unit == UNIT_PERCENT || unit == UNIT_FACTOR)
        text_add(out, unit == UNIT_PERCENT ? "%" : "x");
}

void duration_write(double ms, struct text *out)
{
    text_add(out, isnan(ms) || ms < 0 ? "-" : "");
    if (!isnan(ms))
        time_write(fabs(ms), TIME_DIGITS, " ", out);
}

void percentile_write(double ms, double most_ms, struct text *out)
{
    if (isnan(ms))
        text_add(out, "-");
    else
        time_write(ms, rough_digits(ms, 0, most_ms), " ", out);
}
