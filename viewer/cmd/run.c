/* profview run: executes a program with the library preloaded. */
#include "viewer/cmd/command.h"

#include "preload/interface.h"
#include "viewer/base/or_die.h"
#include "viewer/source/preloadable.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    OPTION_OUTPUT,
};

static const struct command_option options[] = {
    [OPTION_OUTPUT] = {"output", "FILE", "also append its summaries to this recording"},
    {0},
};

/* 0, or why not as an errno. */
static int check_runnable(const char *path)
{
    struct stat file;
    if (stat(path, &file) != 0 || access(path, X_OK) != 0)
        return errno;
    return S_ISDIR(file.st_mode) ? EISDIR : 0;
}

/* As a shell would. The path has a slash in it. */
static bool find_program(const char *name, struct text *path)
{
    if (strchr(name, '/')) {
        int error = check_runnable(name);
        text_add(path, name);
        return !error || command_refuse("cannot run %s: %s", name, strerror(error));
    }
    const char *folders = getenv("PATH");
    for (const char *next = folders ? folders : "/bin:/usr/bin";; next++) {
        int length = (int)strcspn(next, ":");
        text_truncate(path, 0);
        text_addf(path, "%.*s/%s", length ? length : 1, length ? next : ".", name);
        if (!check_runnable(text_string(path)))
            return true;
        next += length;
        if (!*next)
            break;
    }
    if (!check_runnable(name))
        return command_refuse("there is no %s in PATH: for the one here, write ./%s", name, name);
    return command_refuse("there is no program '%s' in PATH", name);
}

/* Without this check, such a program would run but never be profiled. */
static bool takes_preload(const char *path)
{
    const char *obstacle = preload_obstacle(path);
    return !obstacle || command_refuse("%s %s", path, obstacle);
}

/* libprof itself is preloaded too, or a program that brings an older copy would fail to start. */
static void find_libraries(struct text *preload, struct text *library)
{
    char own_path[PATH_MAX] = "";
    (void)!readlink("/proc/self/exe", own_path, sizeof own_path - 1);
    const char *folder = dirname(own_path);
    text_addf(preload, "%s/preload/.libs/preload.so", folder);
    text_addf(library, "%s/libprof/.libs/libprof.so.2", folder);
    if (*folder == '/' && access(text_string(preload), F_OK) == 0)
        return; /* this is the build tree */
    text_truncate(preload, 0);
    text_truncate(library, 0);
    text_add(preload, LIBDIR "/" PACKAGE_TARNAME "/preload.so");
    text_add(library, LIBDIR "/libprof.so.2");
}

static void set_variable(const char *name, struct text *value)
{
    or_die(!value->failed && setenv(name, text_string(value), true) == 0);
    text_free(value);
}

/* After the user's own, which may have to come first. */
static bool add_to_preload(const char *path)
{
    if (access(path, R_OK) != 0)
        return command_refuse("cannot read %s: %s; install libprof again", path, strerror(errno));
    if (strpbrk(path, " :"))
        return command_refuse("cannot preload %s: its path holds a space or a colon", path);
    const char *before = getenv("LD_PRELOAD");
    struct text list = {0};
    text_addf(&list, "%s%s%s", before ? before : "", before && *before ? ":" : "", path);
    set_variable("LD_PRELOAD", &list);
    return true;
}

static bool set_preload(void)
{
    struct text preload = {0}, library = {0};
    find_libraries(&preload, &library);
    bool found = add_to_preload(text_string(&preload)) && add_to_preload(text_string(&library));
    text_free(&preload);
    text_free(&library);

    /* AddressSanitizer would end a program in which any library comes before its own. */
    const char *before = getenv("ASAN_OPTIONS");
    struct text settings = {0};
    text_addf(&settings, "verify_asan_link_order=0:%s", before ? before : "");
    set_variable("ASAN_OPTIONS", &settings);
    return found;
}

/* 0, or why not as an errno. A folder with %p in its name is not known yet. */
static int check_writable(const char *path)
{
    struct stat file;
    if (stat(path, &file) == 0 && S_ISDIR(file.st_mode))
        return EISDIR;
    int error = access(path, W_OK) == 0 ? 0 : errno;
    if (error != ENOENT)
        return error;
    char *copy = or_die(strdup(path)), *folder = dirname(copy);
    error = strstr(folder, "%p") || access(folder, W_OK) == 0 ? 0 : errno;
    free(copy);
    return error;
}

/* Made absolute, since a launcher is apt to change its folder. */
static bool set_output(const char *file)
{
    char folder[PATH_MAX] = "";
    if (!*file)
        return command_refuse("--output takes the name of a file");
    if (*file != '/' && !getcwd(folder, sizeof folder))
        return command_refuse("cannot find the current folder: %s", strerror(errno));
    struct text path = {0};
    text_addf(&path, "%s%s%s", folder, *folder ? "/" : "", file);
    int error = check_writable(text_string(&path));
    set_variable("PROF_OUTPUT", &path);
    return !error || command_refuse("cannot write %s: %s", file, strerror(error));
}

static void exec_program(const char *path, const struct invocation *invocation)
{
    struct text pid = {0};
    text_addf(&pid, "%d", (int)getpid());
    set_variable(PRELOAD_PID_VARIABLE, &pid);
    or_die(setenv("PROF_SAMPLE", "1", false) == 0);

    size_t count = invocation->operands.count;
    char **arguments = or_die(calloc(count + 1, sizeof *arguments));
    memcpy(arguments, invocation->operands.items, count * sizeof *arguments);
    execvp(path, arguments);
    command_error("cannot run %s: %s", path,
                  errno == ENOENT ? "its interpreter is missing" : strerror(errno));
    free(arguments);
}

static enum status run(const struct invocation *invocation)
{
    if (!invocation->operands.count)
        return command_error("give the program to run: see 'profview run --help'");
    const char *output = invocation->values[OPTION_OUTPUT];
    struct text path = {0};
    if (find_program(invocation->operands.items[0], &path) && takes_preload(text_string(&path)) &&
        (!output || set_output(output)) && set_preload())
        exec_program(text_string(&path), invocation);
    text_free(&path);
    return STATUS_ERROR;
}

const struct command run_command = {
    .name = "run",
    .operands = "PROGRAM [ARGUMENT...]",
    .purpose = "run a program, profiled and sampled without a rebuild",
    .takes_program = true,
    .options = options,
    .run = run,
};
