/* Says why a profiled program is out of sight, and gives the command that sees it. */
#include "viewer/source/unseen.h"

#include "protocol/containers/map.h"
#include "protocol/socket_dir.h"
#include "viewer/base/or_die.h"
#include "viewer/source/profiled.h"

#include <limits.h>
#include <pwd.h>
#include <unistd.h>

#define PLAIN_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_./:,=@+-"

enum {
    MOST_COMMANDS = 3
};

/* Another user chose the folder's name, and the command may be pasted into root's shell. */
static void add_word(struct text *out, const char *before, const char *word)
{
    struct text printable = {0};
    text_add_printable(&printable, word);
    const char *quote = *word && !word[strspn(word, PLAIN_LETTERS)] ? "" : "'";
    text_addf(out, "%s%s", before, quote);
    for (const char *at = text_string(&printable); *at; at++) {
        if (*at == '\'')
            text_add(out, "'\\''");
        else
            text_add_bytes(out, at, 1);
    }
    text_add(out, quote);
    text_free(&printable);
}

/* sudo has a PATH of its own. */
static void add_own_command(struct text *out)
{
    char path[PATH_MAX] = {0};
    bool on_path = readlink("/proc/self/exe", path, sizeof path - 1) < 0 ||
                   !strcmp(path, "/usr/bin/profview") || !strcmp(path, "/usr/local/bin/profview");
    add_word(out, "", on_path ? "profview" : path);
    struct text words = {0};
    profiled_read_file(&words, "/proc/self/cmdline");
    const char *at = text_string(&words), *end = at + text_length(&words);
    while ((at += strlen(at) + 1) < end)
        add_word(out, " ", at);
    text_free(&words);
}

static void add_setting(const char *dir, struct text *out)
{
    if (dir)
        add_word(out, "env PROF_DIR=", dir);
    text_add(out, dir ? " " : "");
    add_own_command(out);
}

void unseen_write_command(uid_t uid, gid_t gid, const char *dir, struct text *out)
{
    const struct passwd *user = getpwuid(uid);
    if (uid != geteuid() && geteuid() != 0 && user && user->pw_gid == gid) {
        add_word(out, "sudo -u ", user->pw_name);
        text_add(out, " ");
    } else if (uid != geteuid()) {
        text_addf(out, "%ssetpriv --reuid %u --regid %u --clear-groups ", geteuid() ? "sudo " : "",
                  uid, gid);
    }
    add_setting(dir, out);
}

static void write_command(const struct profiled *program, struct text *out)
{
    const char *dir = text_string(&program->dir);
    if (!program->dir_is_private) {
        unseen_write_command(program->uid, program->gid, program->dir_is_set ? dir : NULL, out);
    } else if (program->is_open) { /* this way needs no profview among the program's files */
        struct text inside = {0};
        text_addf(&inside, "/proc/%u/root%s", program->pid, dir);
        unseen_write_command(program->uid, program->gid, text_string(&inside), out);
        text_free(&inside);
    } else {
        text_addf(out, "%snsenter -t %u -m -S %u -G %u ", geteuid() ? "sudo " : "", program->pid,
                  program->uid, program->gid);
        add_setting(program->dir_is_set ? dir : NULL, out);
    }
}

static void write_reason(const struct profiled *program, struct text *out)
{
    text_add_printable(out, program->name);
    text_addf(out, " (pid %u) is profiled, but runs", program->pid);
    if (program->uid != geteuid()) {
        const struct passwd *user = getpwuid(program->uid);
        if (user)
            add_word(out, " as user ", user->pw_name);
        else
            text_addf(out, " as user %u", program->uid);
    }
    if (program->dir_is_private)
        text_add(out, program->dir_is_set ? " with mounts of its own" : " with a private /tmp");
    else if (program->uid == geteuid())
        text_add(out, " with another PROF_DIR");
    text_add(out, ". To see it:\n");
}

struct search {
    const char *setting; /* our PROF_DIR, or NULL */
    struct text dir;
    struct map commands; /* that have been given, or left out */
    unsigned unprofiled;
    struct text *out;
};

static void take_program(void *context, const struct profiled *program)
{
    struct search *search = context;
    bool same_path = strcmp(text_string(&program->dir), text_string(&search->dir)) == 0;
    bool is_seen = same_path && !program->dir_is_private && program->uid == geteuid();
    if (search->setting && !same_path)
        return;
    if (program->obstacle && search->unprofiled++ < MOST_COMMANDS) {
        text_add_printable(search->out, program->name);
        text_addf(search->out, " (pid %u) was started under 'profview run', but %s.\n",
                  program->pid, program->obstacle);
    }
    if (is_seen || program->obstacle)
        return;
    struct text command = {0};
    write_command(program, &command);
    uint64_t key = hash_text(0, text_string(&command));
    if (!map_find(&search->commands, key) && search->commands.count < MOST_COMMANDS) {
        write_reason(program, search->out);
        text_addf(search->out, "  %s\n", text_string(&command));
    }
    or_die(map_put(&search->commands, key, true));
    text_free(&command);
}

void unseen_write(struct text *out)
{
    const char *setting = getenv("PROF_DIR");
    struct search search = {.setting = setting && *setting ? setting : NULL, .out = out};
    socket_dir_write(setting, &search.dir);
    profiled_list(take_program, &search);
    if (search.commands.count > MOST_COMMANDS)
        text_addf(out, "And so on, in %zu more place%s.\n", search.commands.count - MOST_COMMANDS,
                  text_plural((double)(search.commands.count - MOST_COMMANDS)));
    map_free(&search.commands);
    text_free(&search.dir);
    or_die(!out->failed);
}
