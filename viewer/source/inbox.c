/* A nanomsg subscriber with a thread that only queues what arrives. */
#include "viewer/source/inbox.h"

#include "viewer/base/or_die.h"
#include "viewer/source/sources.h"

#include <errno.h>
#include <nanomsg/nn.h>
#include <nanomsg/pubsub.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <sys/queue.h>
#include <unistd.h>

struct letter {
    STAILQ_ENTRY(letter) link;
    struct inbox_message message;
};

STAILQ_HEAD(letters, letter);

struct inbox {
    int socket;
    int arrived, stop; /* eventfds */
    pthread_t thread;
    atomic_bool stopping; /* set by inbox_stop, which then joins; it orders nothing */
    struct letter *taken;

    pthread_mutex_t lock;  /* over the rest */
    struct letters queued; /* oldest first */
    struct letters spared; /* last summaries, older than all that are queued */
    size_t bytes;
    uint64_t dropped;
    bool announced; /* `arrived` is readable */
};

static void letter_free(struct letter *letter)
{
    if (letter)
        nn_freemsg((void *)letter->message.bytes);
    free(letter);
}

static size_t letter_bytes(const struct letter *letter)
{
    enum {
        BOOKKEEPING = 128
    };
    return letter->message.length + BOOKKEEPING;
}

/* Any other summary is made good by the next one. */
static bool letter_holds_last_summary(const struct letter *letter)
{
    static const char mark[] = "\"last\":true";
    return memmem(letter->message.bytes, letter->message.length, mark, strlen(mark));
}

static struct letter *letters_pop(struct letters *letters)
{
    struct letter *letter = STAILQ_FIRST(letters);
    if (letter)
        STAILQ_REMOVE_HEAD(letters, link);
    return letter;
}

static void make_room(struct inbox *inbox, size_t bytes)
{
    while (inbox->bytes + bytes > INBOX_MAX_BYTES) {
        struct letter *oldest = letters_pop(&inbox->queued);
        if (oldest && letter_holds_last_summary(oldest)) {
            STAILQ_INSERT_TAIL(&inbox->spared, oldest, link);
            continue;
        }
        if (!oldest && !(oldest = letters_pop(&inbox->spared)))
            return;
        inbox->bytes -= letter_bytes(oldest);
        inbox->dropped++;
        letter_free(oldest);
    }
}

static void enqueue(struct inbox *inbox, const char *bytes, size_t length)
{
    struct letter *letter = or_die(malloc(sizeof *letter));
    letter->message = (struct inbox_message){bytes, length, monotonic_ns()};
    pthread_mutex_lock(&inbox->lock);
    make_room(inbox, letter_bytes(letter));
    STAILQ_INSERT_TAIL(&inbox->queued, letter, link);
    inbox->bytes += letter_bytes(letter);
    if (!inbox->announced)
        eventfd_write(inbox->arrived, 1);
    inbox->announced = true;
    pthread_mutex_unlock(&inbox->lock);
}

static void *receive(void *argument)
{
    struct inbox *inbox = argument;
    struct pollfd watched[] = {{.events = POLLIN}, {.fd = inbox->stop, .events = POLLIN}};
    nn_getsockopt(inbox->socket, NN_SOL_SOCKET, NN_RCVFD, &watched[0].fd, &(size_t){sizeof(int)});
    while (!inbox->stopping) {
        char *bytes;
        int length = nn_recv(inbox->socket, &bytes, NN_MSG, NN_DONTWAIT);
        if (length >= 0)
            enqueue(inbox, bytes, (size_t)length);
        else
            poll(watched, COUNT_OF(watched), -1);
    }
    return NULL;
}

/* Signals are for the main thread, whose waits they must interrupt. */
static int start_thread(struct inbox *inbox)
{
    sigset_t all, former;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &former);
    int failure = pthread_create(&inbox->thread, NULL, receive, inbox);
    pthread_sigmask(SIG_SETMASK, &former, NULL);
    return failure;
}

struct inbox *inbox_open(void)
{
    struct inbox *inbox = or_die(malloc(sizeof *inbox));
    *inbox = (struct inbox){
        .socket = nn_socket(AF_SP, NN_SUB),
        .arrived = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
        .stop = eventfd(0, EFD_CLOEXEC),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .queued = STAILQ_HEAD_INITIALIZER(inbox->queued),
        .spared = STAILQ_HEAD_INITIALIZER(inbox->spared),
    };
    /* Well above a summary's limit: nanomsg drops the sender of a larger message without a word,
     * whereas the splitter says what was wrong. */
    int max_bytes = INBOX_MAX_BYTES / 2;
    if (inbox->socket >= 0 && inbox->arrived >= 0 && inbox->stop >= 0 &&
        nn_setsockopt(inbox->socket, NN_SUB, NN_SUB_SUBSCRIBE, "", 0) == 0 &&
        nn_setsockopt(inbox->socket, NN_SOL_SOCKET, NN_RCVMAXSIZE, &max_bytes, sizeof(int)) == 0 &&
        (errno = start_thread(inbox)) == 0)
        return inbox;
    int cause = errno;
    inbox->stopping = true;
    inbox_close(inbox);
    errno = cause;
    return NULL;
}

int inbox_socket(const struct inbox *inbox)
{
    return inbox->socket;
}

int inbox_descriptor(const struct inbox *inbox)
{
    return inbox->arrived;
}

bool inbox_take(struct inbox *inbox, struct inbox_message *message)
{
    letter_free(inbox->taken);
    pthread_mutex_lock(&inbox->lock);
    inbox->taken = letters_pop(STAILQ_EMPTY(&inbox->spared) ? &inbox->queued : &inbox->spared);
    if (inbox->taken) {
        inbox->bytes -= letter_bytes(inbox->taken);
        *message = inbox->taken->message;
    } else if (inbox->announced) {
        eventfd_read(inbox->arrived, &(eventfd_t){0});
        inbox->announced = false;
    }
    pthread_mutex_unlock(&inbox->lock);
    return inbox->taken;
}

uint64_t inbox_take_dropped(struct inbox *inbox)
{
    pthread_mutex_lock(&inbox->lock);
    uint64_t dropped = inbox->dropped;
    inbox->dropped = 0;
    pthread_mutex_unlock(&inbox->lock);
    return dropped;
}

void inbox_stop(struct inbox *inbox)
{
    if (atomic_exchange(&inbox->stopping, true))
        return;
    eventfd_write(inbox->stop, 1);
    pthread_join(inbox->thread, NULL);
}

void inbox_close(struct inbox *inbox)
{
    inbox_stop(inbox);
    for (struct inbox_message message; inbox_take(inbox, &message);)
        continue;
    nn_close(inbox->socket);
    close(inbox->arrived);
    close(inbox->stop);
    free(inbox);
}
