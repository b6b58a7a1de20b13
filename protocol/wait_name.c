/* What a name says of waiting. Each list has its words in lower case, with a space after each. */
#include "protocol/wait_name.h"

#include <string.h>

#define WAITS "barrier barriers fence fences futex lock locking locks mutex "
#define NO_WAITS "waited waiter waitress "
#define LIKELY_WAITS "join joining spin spinlock steal sync synchronize syncing yield "
#define WORK_SOURCES "accept epoll event kevent poll ppoll pselect queue read recv select "
#define WORK "job jobs task tasks work "

static bool is_lower(char letter)
{
    return letter >= 'a' && letter <= 'z';
}

static bool is_letter(char letter)
{
    return is_lower((char)(letter | 0x20));
}

/* With `whole`, no lower-case letter may follow: "Joints" does not start with "join". */
static bool starts_with_any(const char *text, const char *words, bool whole)
{
    for (; *words; words = strchr(words, ' ') + 1) {
        size_t length = 0;
        while (words[length] != ' ' && (text[length] | 0x20) == words[length])
            length++;
        if (words[length] == ' ' && !(whole && is_lower(text[length])))
            return true;
    }
    return false;
}

/* In snake case, camel case or capitals. */
static bool starts_word(const char *name, const char *at)
{
    if (at == name || !is_letter(at[-1]))
        return true;
    return !is_lower(*at) && (is_lower(at[-1]) || is_lower(at[1]));
}

static bool has_word(const char *name, const char *words, bool whole)
{
    for (const char *at = name; *at; at++)
        if (starts_word(name, at) && starts_with_any(at, words, whole))
            return true;
    return false;
}

bool name_is_wait(const char *name)
{
    for (const char *at = name; *at; at++)
        if (starts_with_any(at, "wait ", false) && !starts_with_any(at, NO_WAITS, false))
            return true;
    return has_word(name, WAITS, true);
}

bool name_may_be_wait(const char *name)
{
    return name_is_wait(name) || has_word(name, LIKELY_WAITS, true);
}

bool name_is_source_of_work(const char *name)
{
    return has_word(name, WORK_SOURCES, false);
}

bool name_awaits_work(const char *name)
{
    return name_is_source_of_work(name) || has_word(name, WORK, true) ||
           (strlen(name) == strlen("wait") && has_word(name, "idle wait ", false));
}
