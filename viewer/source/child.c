/* A child process that moves summaries. */
#include "viewer/source/child.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MAX_LINE_BYTES = 1024,
    REAP_STEP_MS = 2,
    TERM_PATIENCE_MS = 500,
};

/* posix_spawn could not tie the child's life to ours. */
static _Noreturn void run_program(const char *program, const char *const *arguments,
                                  bool interactive, int data, int errors)
{
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    signal(SIGTERM, SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    if (!interactive)
        setsid();
    dup2(data, STDIN_FILENO);
    dup2(data, STDOUT_FILENO);
    dup2(errors, STDERR_FILENO);
    execvp(program, (char *const *)arguments);
    _exit(CHILD_NOT_RUN);
}

static void close_errors(struct child *child)
{
    if (child->errors >= 0)
        close(child->errors);
    child->errors = -1;
}

bool child_start(struct child *child, const char *program, const char *const *arguments,
                 bool interactive)
{
    int data[2] = {-1, -1}, errors[2] = {-1, -1};
    pid_t pid = -1;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, data) == 0 &&
        pipe2(errors, O_CLOEXEC) == 0 && (pid = fork()) == 0)
        run_program(program, arguments, interactive, data[1], errors[1]);
    int cause = errno;
    close(data[1]);
    close(errors[1]);
    if (pid < 0) {
        close(data[0]);
        close(errors[0]);
        errno = cause;
        return false;
    }
    fcntl(data[0], F_SETFL, O_NONBLOCK);
    fcntl(errors[0], F_SETFL, O_NONBLOCK);
    text_free(&child->error_text);
    *child = (struct child){.pid = pid, .data = data[0], .errors = errors[0]};
    return true;
}

static bool read_errors(struct child *child)
{
    if (!child->pid || child->errors < 0)
        return false;
    char bytes[MAX_LINE_BYTES];
    ssize_t length = read(child->errors, bytes, sizeof bytes);
    if (length == 0)
        close_errors(child);
    if (length <= 0)
        return false;
    text_add_bytes(&child->error_text, bytes, (size_t)length);
    return true;
}

const char *child_next_error(struct child *child)
{
    struct text *error_text = &child->error_text;
    text_drop(error_text, child->error_taken);
    child->error_taken = 0;
    char *end;
    while (!(end = memchr(text_string(error_text), '\n', text_length(error_text)))) {
        if (text_length(error_text) > MAX_LINE_BYTES)
            text_add(error_text, "\n");
        else if (!read_errors(child))
            return NULL;
    }
    char *line = error_text->bytes.items;
    child->error_taken = (size_t)(end - line) + 1;
    line[strcspn(line, "\r\n")] = '\0';
    return line;
}

int child_reap(struct child *child, int patience_ms)
{
    int status = 0;
    for (int waited_ms = 0; waitpid(child->pid, &status, WNOHANG) == 0; waited_ms += REAP_STEP_MS) {
        if (waited_ms >= patience_ms)
            kill(child->pid, SIGKILL);
        poll(NULL, 0, REAP_STEP_MS);
    }
    while (text_length(&child->error_text) < 64 * MAX_LINE_BYTES && read_errors(child))
        continue;
    close_errors(child);
    close(child->data);
    child->pid = 0;
    return status;
}

void child_free(struct child *child)
{
    if (child->pid) {
        shutdown(child->data, SHUT_RDWR);
        kill(child->pid, SIGTERM);
        child_reap(child, TERM_PATIENCE_MS);
    }
    text_free(&child->error_text);
}
