/* A program that carries summaries for us. */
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
    MAX_NOTE_BYTES = 1024,
    REAP_STEP_MS = 2,
    TERM_PATIENCE_MS = 500,
};

/* posix_spawn could not tie the child's life to ours. */
static _Noreturn void become(const char *program, const char *const *arguments, bool attended,
                             int data, int notes)
{
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    signal(SIGTERM, SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    if (!attended)
        setsid();
    dup2(data, STDIN_FILENO);
    dup2(data, STDOUT_FILENO);
    dup2(notes, STDERR_FILENO);
    execvp(program, (char *const *)arguments);
    _exit(CHILD_NOT_RUN);
}

static void close_notes(struct child *child)
{
    if (child->notes >= 0)
        close(child->notes);
    child->notes = -1;
}

bool child_start(struct child *child, const char *program, const char *const *arguments,
                 bool attended)
{
    int data[2] = {-1, -1}, notes[2] = {-1, -1};
    pid_t pid = -1;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, data) == 0 &&
        pipe2(notes, O_CLOEXEC) == 0 && (pid = fork()) == 0)
        become(program, arguments, attended, data[1], notes[1]);
    int cause = errno;
    close(data[1]);
    close(notes[1]);
    if (pid < 0) {
        close(data[0]);
        close(notes[0]);
        errno = cause;
        return false;
    }
    fcntl(data[0], F_SETFL, O_NONBLOCK);
    fcntl(notes[0], F_SETFL, O_NONBLOCK);
    text_free(&child->heard);
    *child = (struct child){.pid = pid, .data = data[0], .notes = notes[0]};
    return true;
}

static bool hear(struct child *child)
{
    if (!child->pid || child->notes < 0)
        return false;
    char bytes[MAX_NOTE_BYTES];
    ssize_t length = read(child->notes, bytes, sizeof bytes);
    if (length == 0)
        close_notes(child);
    if (length <= 0)
        return false;
    text_add_bytes(&child->heard, bytes, (size_t)length);
    return true;
}

const char *child_note(struct child *child)
{
    struct text *heard = &child->heard;
    text_drop(heard, child->heard_taken);
    child->heard_taken = 0;
    char *end;
    while (!(end = memchr(text_string(heard), '\n', text_length(heard)))) {
        if (text_length(heard) > MAX_NOTE_BYTES)
            text_add(heard, "\n");
        else if (!hear(child))
            return NULL;
    }
    char *note = heard->bytes.items;
    child->heard_taken = (size_t)(end - note) + 1;
    note[strcspn(note, "\r\n")] = '\0';
    return note;
}

int child_reap(struct child *child, int patience_ms)
{
    int status = 0;
    for (int waited_ms = 0; waitpid(child->pid, &status, WNOHANG) == 0; waited_ms += REAP_STEP_MS) {
        if (waited_ms >= patience_ms)
            kill(child->pid, SIGKILL);
        poll(NULL, 0, REAP_STEP_MS);
    }
    while (text_length(&child->heard) < 64 * MAX_NOTE_BYTES && hear(child))
        continue;
    close_notes(child);
    close(child->data);
    child->pid = 0;
    return status;
}

void child_free(struct child *child)
{
    if (child->pid) {
        kill(child->pid, SIGTERM);
        child_reap(child, TERM_PATIENCE_MS);
    }
    text_free(&child->heard);
}
