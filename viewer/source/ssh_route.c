/* The way to a host by ssh. ssh passes none of its options on to the ssh that it starts for a
 * ProxyJump, so each jump is spelled out as a ProxyCommand that has them. */
#include "viewer/source/ssh_route.h"

#include "protocol/address.h"
#include "viewer/base/or_die.h"

#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"
#define JUMP_SETTING "\nproxyjump "

static const char *const common_words[] = {
    "ssh",
    "-T",
    "-oRemoteCommand=none",
    "-oClearAllForwardings=yes",
    /* If our ssh were the control master, its exit would end the user's other sessions. Through
     * another master, the next two options would not apply. */
    "-oControlPath=none",
    /* A network partition closes no connection, so only keep-alives detect it. */
    "-oServerAliveInterval=2",
    "-oServerAliveCountMax=3",
    /* Only ssh's messages tell a refused login from a lost link. */
    "-oLogLevel=INFO",
};

/* Ended by a NULL. */
struct words {
    const char *items[COUNT_OF(common_words) + 12];
    size_t count;
};

static void add_word(struct words *words, const char *word)
{
    words->items[words->count++] = word;
}

static void add_destination(struct words *words, const struct ssh_hop *hop)
{
    if (hop->user) {
        add_word(words, "-l");
        add_word(words, hop->user);
    }
    if (hop->port) {
        add_word(words, "-p");
        add_word(words, hop->port);
    }
    add_word(words, "--");
    add_word(words, hop->host);
}

/* ssh puts names into the shell text of a ProxyCommand, so only plain ones get that far. */
static bool is_plain(const char *name, const char *characters)
{
    return *name && *name != '-' && !name[strspn(name, characters)];
}

static bool parse_hop(struct ssh_hop *hop, const char *given)
{
    *hop = (struct ssh_hop){0};
    if ((size_t)snprintf(hop->text, sizeof hop->text, "%s", given) >= sizeof hop->text)
        return false;
    char *host = hop->text, *at = strrchr(host, '@'), *slash = strchr(host, '/');
    if (slash && !slash[1])
        *slash = '\0';
    if (at) {
        *at = '\0';
        hop->user = host;
        host = at + 1;
    }
    char *bracket = *host == '[' ? strchr(host, ']') : NULL;
    char *rest = bracket ? bracket + 1 : strchrnul(host, ':');
    if (*rest == ':')
        hop->port = rest + 1;
    else if (*rest)
        return false;
    *(bracket ? bracket : rest) = '\0';
    hop->host = bracket ? host + 1 : host;
    return is_plain(hop->host, bracket ? NAME_CHARACTERS ":%" : NAME_CHARACTERS) &&
           (!hop->user || is_plain(hop->user, NAME_CHARACTERS "@+")) &&
           (!hop->port || is_plain(hop->port, "0123456789"));
}

/* Adds the host's ProxyJump setting, if it has one. ssh -G prints the settings, and connects
 * nowhere. */
static void ask_for_jumps(const struct ssh_hop *hop, struct text *jumps)
{
    struct words words = {{"ssh", "-G"}, 2};
    add_destination(&words, hop);
    struct child child = {0};
    if (!child_start(&child, "ssh", words.items, true))
        return;
    struct text settings = {0};
    char bytes[4096];
    for (ssize_t length; poll(&(struct pollfd){child.data, POLLIN, 0}, 1, -1) > 0 &&
                         (length = read(child.data, bytes, sizeof bytes)) > 0;)
        text_add_bytes(&settings, bytes, (size_t)length);
    child_free(&child);
    const char *setting = strstr(text_string(&settings), JUMP_SETTING);
    if (setting) {
        setting += strlen(JUMP_SETTING);
        text_add_bytes(jumps, setting, strcspn(setting, "\n"));
    }
    text_free(&settings);
}

bool ssh_route_find(struct ssh_route *route, const char *destination)
{
    route->count = 1;
    if (!parse_hop(&route->hops[0], destination))
        return false;
    struct text jumps = {0};
    ask_for_jumps(&route->hops[0], &jumps);
    while (text_length(&jumps)) {
        const char *list = text_string(&jumps), *comma = strrchr(list, ',');
        const char *last = comma ? comma + 1 : list, *in_url = address_after_scheme(last, "ssh");
        if (route->count == SSH_MAX_HOPS ||
            !parse_hop(&route->hops[route->count++], in_url ? in_url : last)) {
            route->count = 1; /* ssh then makes the jumps in its own way */
            break;
        }
        text_truncate(&jumps, comma ? (size_t)(comma - list) : 0);
        if (!comma)
            ask_for_jumps(&route->hops[route->count - 1], &jumps);
    }
    text_free(&jumps);
    return true;
}

/* `proxy` is the option that leads to the hop; empty for the nearest. */
static struct words words_for(const struct ssh_hop *hop, const char *proxy, bool interactive)
{
    struct words words = {.count = COUNT_OF(common_words)};
    memcpy(words.items, common_words, sizeof common_words);
    if (*proxy)
        add_word(&words, proxy);
    if (!interactive)
        add_word(&words, "-oBatchMode=yes");
    /* The time that the user takes over a jump host's questions would count too. */
    if (!interactive || !*proxy)
        add_word(&words, "-oConnectTimeout=10");
    add_destination(&words, hop);
    return words;
}

/* For a shell, and before that for ssh, which expands what follows a %. */
static void add_quoted(struct text *out, const char *word)
{
    text_add(out, "'");
    for (; *word; word++) {
        if (*word == '\'')
            text_add(out, "'\\''");
        else if (*word == '%')
            text_add(out, "%%");
        else
            text_add_bytes(out, word, 1);
    }
    text_add(out, "' ");
}

bool ssh_route_start(const struct ssh_route *route, const char *command, bool interactive,
                     struct child *child)
{
    struct text proxy = {0};
    for (size_t i = route->count - 1; i > 0; i--) {
        struct words words = words_for(&route->hops[i], text_string(&proxy), interactive);
        struct text further = {0};
        text_add(&further, "-oProxyCommand=ssh -W '[%h]:%p' ");
        for (size_t word = 1; word < words.count; word++)
            add_quoted(&further, words.items[word]);
        or_die(!further.failed);
        text_free(&proxy);
        proxy = further;
    }
    struct words words = words_for(&route->hops[0], text_string(&proxy), interactive);
    add_word(&words, command);
    bool started = child_start(child, "ssh", words.items, interactive);
    text_free(&proxy);
    return started;
}
