/* Reads and writes dates and times. */
#include "viewer/base/datetime.h"

#include <ctype.h>
#include <math.h>
#include <time.h>

enum {
    DAY_S = 24 * 3600,
    MAX_LENGTH = 80,
};

static const char not_a_time[] =
    "is not a time; write it like 2026-03-01, '2026-03-01 14:05', yesterday or 2h";

/* A date and time as spelled, before it is known which instant that is. */
struct spelling {
    struct tm fields;
    int length_s; /* of its finest part */
    bool has_zone;
    long zone_s;
};

/* "2h", "90 minutes ago", "1h30m" */
static bool parse_age(const char *text, double *seconds)
{
    static const struct {
        const char *word;
        int seconds;
    } units[] = {{"seconds", 1},  {"secs", 1},   {"minutes", 60}, {"mins", 60},
                 {"hours", 3600}, {"hrs", 3600}, {"days", DAY_S}, {"weeks", 7 * DAY_S}};
    *seconds = 0;
    text += *text == '-';
    do {
        char *end;
        double number = strtod(text, &end);
        if (!isdigit((unsigned char)*text) || number >= 1e9)
            return false;
        text = end + strspn(end, " ");
        size_t length = strspn(text, "abcdefghijklmnopqrstuvwxyz"), unit = 0;
        while (unit < COUNT_OF(units) && strncmp(text, units[unit].word, length) != 0)
            unit++;
        if (!length || unit == COUNT_OF(units))
            return false;
        *seconds += number * units[unit].seconds;
        text += length + strspn(text + length, " ");
    } while (*text && strcmp(text, "ago") != 0);
    return true;
}

/* The first form that fits. Returns the rest of the text, or NULL. */
static const char *parse_forms(const char *text, const char *const *forms, struct tm *fields)
{
    for (; *forms; forms++) {
        struct tm parsed = *fields;
        const char *rest = strptime(text, *forms, &parsed);
        if (rest && !isdigit((unsigned char)*rest) && parsed.tm_year >= 70) {
            *fields = parsed;
            return rest + strspn(rest, " ,");
        }
    }
    return NULL;
}

/* Leaves today's date where the text has none. */
static const char *parse_date(const char *text, struct tm *fields)
{
    static const char *const forms[] = {"%Y-%m-%d",     "%Y/%m/%d", "%Y.%m.%d",  "%d.%m.%Y",
                                        "%d %b %Y",     "%d-%b-%Y", "%b %d, %Y", "%b %d %Y",
                                        "%a, %d %b %Y", "today",    NULL};
    static const char *const compact[] = {"%Y%m%d", NULL};
    const char *rest = parse_forms(text, strspn(text, "0123456789") == 8 ? compact : forms, fields);
    if (!rest && (rest = parse_forms(text, (const char *[]){"yesterday", NULL}, fields))) {
        time_t day_before = timegm(fields) - DAY_S;
        gmtime_r(&day_before, fields);
    }
    return rest ? rest + (*rest == 't') : text;
}

static const char *parse_time(const char *text, struct spelling *spelling)
{
    static const char *const to_seconds[] = {"%I:%M:%S %p", "%H:%M:%S", NULL};
    static const char *const to_minutes[] = {"%I:%M %p", "%I %p", "%H:%M", NULL};
    const char *rest = parse_forms(text, to_seconds, &spelling->fields);
    spelling->length_s = rest ? 1 : 60;
    if (rest && *rest == '.')
        rest += 1 + strspn(rest + 1, "0123456789 ");
    if (!rest)
        rest = parse_forms(text, to_minutes, &spelling->fields);
    if (!rest)
        spelling->length_s = DAY_S;
    return rest ? rest : text;
}

static const char *parse_zone(const char *text, struct spelling *spelling)
{
    static const char *const forms[] = {"%z", "z", "utc", "gmt", NULL};
    struct tm zone = {.tm_year = 70};
    const char *rest = parse_forms(text, forms, &zone);
    spelling->has_zone = rest != NULL;
    spelling->zone_s = zone.tm_gmtoff;
    return rest ? rest : text;
}

/* Where clocks change, a local time may come twice or never. */
static const char *check_local_time(const struct tm *fields)
{
    int fits = 0;
    for (int summer = 0; summer <= 1; summer++) {
        struct tm tried = *fields;
        tried.tm_isdst = summer;
        mktime(&tried);
        fits += tried.tm_isdst == summer && tried.tm_hour == fields->tm_hour &&
                tried.tm_min == fields->tm_min;
    }
    if (fits == 1)
        return NULL;
    return fits ? "comes twice as the clocks go back; add its offset, such as +01:00"
                : "is skipped as the clocks go forward";
}

static int64_t instant_ms(const struct spelling *spelling, int days_later)
{
    struct tm fields = spelling->fields;
    fields.tm_mday += days_later;
    fields.tm_isdst = -1;
    return 1000 * (spelling->has_zone ? timegm(&fields) - spelling->zone_s : mktime(&fields));
}

static const char *parse_calendar(const char *text, int64_t now_ms, struct period *period)
{
    struct spelling spelling = {0};
    struct tm *fields = &spelling.fields;
    localtime_r(&(time_t){now_ms / 1000}, fields);
    fields->tm_hour = fields->tm_min = fields->tm_sec = 0;
    const char *after_time = parse_time(parse_date(text, fields), &spelling);
    if (after_time == text || *parse_zone(after_time, &spelling)) {
        bool day_or_month = strspn(text, "0123456789") <= 2 && strpbrk(text, "/-");
        return day_or_month && isdigit((unsigned char)*text) && text[strcspn(text, ":/-")] != ':'
                   ? "could have the day or the month first; write it like 2026-03-01"
                   : not_a_time;
    }

    struct tm normal = *fields;
    timegm(&normal);
    if (normal.tm_mon != fields->tm_mon)
        return "is not in the calendar";
    bool whole_day = spelling.length_s == DAY_S;
    period->start_ms = instant_ms(&spelling, 0);
    period->end_ms =
        whole_day ? instant_ms(&spelling, 1) : period->start_ms + 1000 * spelling.length_s;
    return whole_day || spelling.has_zone ? NULL : check_local_time(fields);
}

const char *datetime_parse(const char *text, int64_t now_ms, struct period *period)
{
    char clean[MAX_LENGTH + 1] = {0};
    text += strspn(text, " \t");
    size_t length = strlen(text);
    while (length && isspace((unsigned char)text[length - 1]))
        length--;
    if (length > MAX_LENGTH)
        return not_a_time;
    for (size_t i = 0; i < length; i++)
        clean[i] = (char)tolower((unsigned char)text[i]);

    /* Unix time has 10 digits in seconds and 13 in milliseconds. */
    const char *digits = clean + (*clean == '@');
    size_t count = digits[strspn(digits, "0123456789")] ? 0 : strlen(digits);
    double age_s = 0;
    if (count == 10 || count == 13)
        period->start_ms = strtoll(digits, NULL, 10) * (count == 10 ? 1000 : 1);
    else if (strcmp(clean, "now") == 0 || parse_age(clean, &age_s))
        period->start_ms = now_ms - llround(1000 * age_s);
    else
        return parse_calendar(clean, now_ms, period);
    period->end_ms = period->start_ms;
    return NULL;
}

void datetime_write(int64_t unix_ms, struct text *out)
{
    struct tm fields = {0};
    char text[MAX_LENGTH];
    localtime_r(&(time_t){unix_ms / 1000}, &fields);
    text_add_bytes(out, text, strftime(text, sizeof text, "%F %T", &fields));
}

void datetime_write_utc(int64_t unix_ms, struct text *out)
{
    struct tm fields = {0};
    char text[MAX_LENGTH];
    gmtime_r(&(time_t){unix_ms / 1000}, &fields);
    text_add_bytes(out, text, strftime(text, sizeof text, "%FT%T", &fields));
    text_addf(out, ".%03dZ", abs((int)(unix_ms % 1000)));
}
