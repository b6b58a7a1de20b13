/* The PROF_ variables of the environment, read once. */
#include "libprof/base/settings.h"

#include "libprof/base/name.h"
#include "libprof/base/warning.h"
#include "protocol/containers/text.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#define BLANKS " \t\r\n"

struct settings settings;

/* At once, as a server may go on to write a title over its arguments. */
__attribute__((constructor(101))) static void note_name(void)
{
    name_clean(settings.name, sizeof settings.name, program_invocation_short_name);
}

static const char *read_variable(const char *name)
{
    const char *value = secure_getenv(name);
    return value ? value : "";
}

/* In any letter case, and with any blanks around it. */
static bool is_word(const char *value, const char *word)
{
    value += strspn(value, BLANKS);
    for (; *word; value++, word++)
        if ((*value >= 'A' && *value <= 'Z' ? *value | 0x20 : *value) != *word) /* in any locale */
            return false;
    return !value[strspn(value, BLANKS)];
}

static bool read_switch(const char *name, enum warning_topic topic, bool otherwise)
{
    static const char *const words[][2] = {
        {"0", "1"}, {"false", "true"}, {"off", "on"}, {"no", "yes"}};
    const char *value = read_variable(name);
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (is_word(value, words[i][0]) || is_word(value, words[i][1]))
            return is_word(value, words[i][1]);
    if (!is_word(value, ""))
        warn_once(topic, "%s=%.100s is not 0 or 1; %s", name, value,
                  otherwise ? "profiling is on" : "it is ignored");
    return otherwise;
}

/* By hand, as strtod goes by the program's locale and sets its floating-point flags. */
static void read_slow_ms(const char *value)
{
    const char *next = value + strspn(value, BLANKS);
    uint64_t ns = 0;
    for (; *next >= '0' && *next <= '9' && ns < UINT64_MAX / 100; next++)
        ns = ns * 10 + (uint64_t)(*next - '0') * 1000000;
    if (*next == '.')
        for (uint64_t place = 100000; *++next >= '0' && *next <= '9'; place /= 10)
            ns += (uint64_t)(*next - '0') * place;
    if (ns && (is_word(next, "") || is_word(next, "ms")))
        settings.slow_ns = ns;
    else if (!is_word(value, ""))
        warn_once(WARNING_SLOW_MS,
                  "PROF_SLOW_MS=%.100s is not a number above 0, such as 20 or 0.5; it is ignored",
                  value);
}

static void read_clock(const char *value)
{
    settings.monotonic_clock = is_word(value, "monotonic");
    if (!settings.monotonic_clock && !is_word(value, ""))
        warn_once(WARNING_CLOCK, "PROF_CLOCK=%.100s is not \"monotonic\"; it is ignored", value);
}

/* Returns where the value begins in `path`. */
static size_t read_path(const char *name, enum warning_topic topic, char path[PATH_MAX])
{
    const char *value = read_variable(name);
    const char *folder = *value && *value != '/' ? settings.folder : "";
    if (snprintf(path, PATH_MAX, "%s%s", folder, value) < PATH_MAX)
        return strlen(folder);
    warn_once(topic, "%s is too long for a path; it is ignored", name);
    *path = '\0';
    return 0;
}

static void read_output(void)
{
    const char *path = settings.output;
    settings.output_as_given = read_path("PROF_OUTPUT", WARNING_OUTPUT_OPEN, settings.output);
    settings.output_is_descriptor = text_starts_with(path, "/dev/std") ||
                                    text_starts_with(path, "/dev/fd/") ||
                                    text_starts_with(path, "/proc/");
    if (settings.output_is_descriptor)
        stat(path, &settings.descriptor_file);
}

static void read_folder(void)
{
    if (getcwd(settings.folder, sizeof settings.folder - 1))
        settings.folder[strlen(settings.folder)] = '/';
}

void settings_read(void)
{
    read_folder();
    const char *name = read_variable("PROF_NAME");
    if (*name)
        name_clean(settings.name, sizeof settings.name, name);
    name_clean(settings.build, sizeof settings.build, read_variable("PROF_BUILD"));
    settings.start_paused = !read_switch("PROF_ENABLE", WARNING_ENABLE, true);
    settings.sample = read_switch("PROF_SAMPLE", WARNING_SAMPLE, false);
    read_slow_ms(read_variable("PROF_SLOW_MS"));
    read_clock(read_variable("PROF_CLOCK"));
    read_path("PROF_DIR", WARNING_DIR, settings.dir);
    read_output();
    const char *connect = read_variable("PROF_CONNECT");
    if (strlen(connect) < sizeof settings.connect)
        memcpy(settings.connect, connect, strlen(connect) + 1);
    else
        warn_once(WARNING_CONNECT, "PROF_CONNECT is too long; it is ignored");
}
