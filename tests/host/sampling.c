/* Programs whose call stacks are sampled: what is seen of them, and that it does them no harm. */
#include "libprof/base/syscalls.h"
#include "tests/host/compute.h"
#include "tests/host/scenario.h"

#include <arpa/inet.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/inotify.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <ucontext.h>

/* Keeps a call from becoming a jump, which would leave its caller off the stack. */
#define RETURN_HERE __asm__ volatile("")

/* Together they fall in step with no kernel's tick. */
NAMED static void heavy(void)
{
    COMPUTE_US(6930);
}

NAMED static void light(void)
{
    COMPUTE_US(2310);
}

/* alloca makes it keep a frame pointer, as all code does at -O0. */
NAMED static void load_texture(long ms)
{
    volatile char *buffer = __builtin_alloca((size_t)ms);
    buffer[0] = 0;
    nap_ms(ms);
    RETURN_HERE;
}

NAMED static void *unscoped_work(void *unused)
{
    pthread_setname_np(pthread_self(), "bare");
    await_timer();
    COMPUTE_US(300000);
    return unused;
}

NAMED static void step(int frame)
{
    PROF_SCOPE("/Step");
    heavy();
    light();
    if (frame == 100)
        load_texture(1500);
    RETURN_HERE;
}

SCENARIO(computes_and_blocks)
{
    start_sampling();
    on_threads(1, unscoped_work);
    for (int frame = 0; frame < 150; frame++) {
        prof_frame();
        step(frame);
    }
}

static pthread_mutex_t first = PTHREAD_MUTEX_INITIALIZER, second = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t both;

NAMED static void lock_both(pthread_mutex_t *one, pthread_mutex_t *other)
{
    pthread_mutex_lock(one);
    pthread_barrier_wait(&both);
    pthread_mutex_lock(other);
    RETURN_HERE;
}

NAMED static void *save(void *unused)
{
    PROF_SCOPE("/Save");
    lock_both(&first, &second);
    return unused;
}

NAMED static void *scopeless_load(void *unused)
{
    lock_both(&second, &first);
    RETURN_HERE;
    return unused;
}

static void *await_reply(void *unused)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int listener = socket(AF_INET, SOCK_STREAM, 0), client = socket(AF_INET, SOCK_STREAM, 0);
    CHECK(bind(listener, (struct sockaddr *)&address, sizeof address) == 0 && !listen(listener, 1));
    getsockname(listener, (struct sockaddr *)&address, &(socklen_t){sizeof address});
    CHECK(connect(client, (struct sockaddr *)&address, sizeof address) == 0);
    PROF_GAUGE("/Port", ntohs(address.sin_port));
    PROF_SCOPE("/Query");
    CHECK(read(client, &(char){0}, 1) == 1);
    return unused;
}

static void *do_one_job(void *unused)
{
    PROF_SCOPE("/Job");
    heavy();
    light();
    return unused;
}

SCENARIO(has_brief_threads)
{
    start_sampling();
    for (int i = 0; i < 60; i++) {
        pthread_t thread;
        CHECK(pthread_create(&thread, NULL, do_one_job, NULL) == 0);
        pthread_join(thread, NULL);
    }
}

static void *compete(void *unused)
{
    COMPUTE_US(60000000);
    return unused;
}

static void crowd_this_core(void)
{
    cpu_set_t one = {0};
    CPU_SET((size_t)sched_getcpu(), &one);
    CHECK(sched_setaffinity(0, sizeof one, &one) == 0);
    for (int i = 0; i < 3; i++)
        pthread_create(&(pthread_t){0}, NULL, compete, NULL);
}

SCENARIO(shares_its_core)
{
    start_sampling();
    crowd_this_core();
    PROF_SCOPE("/Mixed");
    for (int i = 0; i < 60; i++) {
        heavy();
        load_texture(7);
    }
}

SCENARIO(deadlocks)
{
    void *(*bodies[])(void *) = {save, scopeless_load, await_reply};
    start_profiling();
    pthread_barrier_init(&both, NULL, 2);
    for (size_t i = 0; i < 3; i++)
        pthread_create(&(pthread_t){0}, NULL, bodies[i], NULL);
    await_output("\"holder_tid\"", true);
    await_output("\"call\":\"read\"", true);
}

static bool has_default_signals(void)
{
    struct sigaction action;
    return sigaction(SIGURG, NULL, &action) == 0 && action.sa_handler == SIG_DFL;
}

SCENARIO(is_asked_for_samples)
{
    start_profiling();
    ask_for_samples("gone", true);
    await_tick();
    await_tick();
    CHECK(has_default_signals() && status_of("Threads") == 3);

    for (int round = 0; round < 2; round++) {
        ask_for_samples("watcher", true);
        await_output("\"sampling\":true", true);
        await_timer();
        PROF_SCOPE("/Asked");
        for (int i = 0; i < 40; i++)
            (round ? light : heavy)();
        ask_for_samples("watcher", false);
        await_output("\"sampling\":true", false);
    }
    for (uint64_t deadline = now_ms() + PATIENCE_MS; status_of("Threads") > 3; nap_ms(5))
        CHECK(now_ms() < deadline);
    CHECK(has_default_signals());
}

/* The C library would give each sampler's thread a heap of 64 MB, and never take it back. */
SCENARIO(is_asked_again_and_again)
{
    start_profiling();
    long first_size = 0;
    for (int round = 0; round < 4; round++) {
        ask_for_samples("watcher", true);
        await_output("\"sampling\":true", true);
        ask_for_samples("watcher", false);
        await_output("\"sampling\":true", false);
        first_size = first_size ? first_size : status_of("VmSize");
    }
    CHECK(status_of("VmSize") < first_size + 100L * MB);
}

SCENARIO(pauses_while_sampled)
{
    start_sampling();
    await_timer();
    PROF_SCOPE("/Paused");
    for (int i = 0; i < 20; i++)
        heavy();
    prof_enable(false);
    for (int i = 0; i < 50; i++)
        light();
    prof_enable(true);
}

/* The search for its frame pointer comes upon the pointers in its array. */
NAMED static void sleep_holding(char *pointer)
{
    size_t count = 16 + (size_t)*pointer % 2;
    char *volatile *pointers = __builtin_alloca(count * sizeof pointer);
    for (size_t i = 0; i < count; i++)
        pointers[i] = pointer;
    nap_ms(20);
    RETURN_HERE;
}

SCENARIO(maps_a_data_file)
{
    int file = open("data", O_RDWR | O_CREAT, 0600), opens = inotify_init1(IN_NONBLOCK);
    CHECK(ftruncate(file, 4096) == 0);
    char *data = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    skip_if(inotify_add_watch(opens, "data", IN_OPEN) < 0, "it cannot watch a file");
    start_sampling();
    PROF_SCOPE("/Mapped");
    for (int i = 0; i < 20; i++) {
        data[0]++;
        sleep_holding(data + 64);
    }
    CHECK(read(opens, &(struct inotify_event){0}, sizeof(struct inotify_event)) < 0);
}

/* Each gets the other's address, several times between two of the sampler's rounds. */
SCENARIO(swaps_plugins)
{
    start_sampling();
    for (int i = 0; i < 202; i++) {
        void *plugin = dlopen(i % 2 ? "../one" : "../two", RTLD_NOW);
        CHECK(plugin);
        PROF_SCOPE_OF(prof_lookup(i % 2 ? "/One" : "/Two"));
        ((void (*)(long))dlsym(plugin, "run"))(i < 200 ? 2710 : 200000);
        dlclose(plugin);
    }
}

SCENARIO(never_sees_eintr)
{
    start_profiling();
    int events = epoll_create1(0);
    for (int i = 0; i < 1500; i++) {
        PROF_SCOPE("/Turn");
        COMPUTE_US(300);
        CHECK(nanosleep(&(struct timespec){0, 50000}, NULL) == 0);
        CHECK(ppoll(NULL, 0, &(struct timespec){0, 50000}, NULL) == 0);
        CHECK(epoll_wait(events, &(struct epoll_event){0}, 1, i % 16 == 0) == 0);
    }
}

static volatile sig_atomic_t signals;

static void count_signal(int signal)
{
    signals += signal != 0;
}

SCENARIO(has_handlers_of_its_own)
{
    for (int signal = 1; signal <= SIGRTMAX; signal++)
        if (signal != SIGSEGV && signal != SIGCHLD)
            sigaction(signal, &(struct sigaction){.sa_handler = count_signal}, NULL);
    start_profiling();
    PROF_SCOPE("/Busy");
    COMPUTE_US(300000);
    CHECK(signals == 0 && raise(SIGURG) == 0 && signals == 1);
}

SCENARIO(reads_its_signals)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    int pending = signalfd(-1, &all, SFD_NONBLOCK);
    start_sampling();
    PROF_SCOPE("/Busy");
    for (int i = 0; i < 50; i++) {
        COMPUTE_US(5000);
        CHECK(read(pending, &(struct signalfd_siginfo){0}, sizeof(struct signalfd_siginfo)) < 0);
        CHECK(sigtimedwait(&all, NULL, &(struct timespec){0, 5000000}) < 0);
    }
}

/* It lets signals in only while it waits, so one of ours would be pending, and end the wait. */
SCENARIO(unblocks_signals_in_epoll_pwait2)
{
    sigset_t all, usual;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &usual);
    start_sampling();
    int events = epoll_create1(0);
    for (int i = 0; i < 10; i++) {
        long count = syscall(SYS_epoll_pwait2, events, &(struct epoll_event){0}, 1,
                             &(struct timespec){0, 250000000}, &usual, sizeof(uint64_t));
        skip_if(count < 0 && errno == ENOSYS, "the kernel has no epoll_pwait2");
        CHECK(count == 0 && !has_a_timer());
        COMPUTE_US(8000);
    }
}

/* From when it wakes until it has a core, the kernel shows it as running, with no signal blocked.
 */
SCENARIO(awaits_signals_on_a_crowded_core)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    start_sampling();
    crowd_this_core();
    CHECK(setpriority(PRIO_PROCESS, (id_t)gettid(), 15) == 0);
    for (uint64_t end = now_ms() + 2000; now_ms() < end;) {
        COMPUTE_US(500);
        CHECK(sigtimedwait(&all, NULL, &(struct timespec){0, 5000000}) < 0);
        CHECK(!has_a_timer());
    }
}

static volatile int spins;

NAMED static void spin_on_a_small_stack(void)
{
    for (spins = 0; spins < 1500000000;)
        spins = spins + 1;
}

SCENARIO(has_a_tiny_fiber_stack)
{
    enum {
        GUARD = 1 << 16
    };
    char *pages =
        mmap(NULL, 2UL * GUARD, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(pages, GUARD, PROT_NONE);
    ucontext_t own, fiber;
    getcontext(&fiber);
    fiber.uc_stack = (stack_t){pages + GUARD, 0, 512};
    fiber.uc_link = &own;
    makecontext(&fiber, spin_on_a_small_stack, 0);
    start_sampling();
    PROF_SCOPE("/Fiber");
    swapcontext(&own, &fiber);
}

#ifdef __x86_64__
/* Its unwind data sends the unwinder to address 0, and it has junk in the frame pointer. */
__asm__(".text\n.type misdescribed, @function\nmisdescribed:\n.cfi_startproc\n"
        "push %rbp\nmov $8, %rbp\n.cfi_def_cfa %rbp, -8\n"
        "1: dec %rdi\njnz 1b\npop %rbp\nret\n.cfi_endproc\n.size misdescribed, . - misdescribed");
void misdescribed(long turns);

SCENARIO(runs_odd_code)
{
    static const unsigned char count_down[] = {0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3};
    int file = open("code", O_RDWR | O_CREAT, 0600), opens = inotify_init1(IN_NONBLOCK);
    CHECK(write(file, count_down, sizeof count_down) == sizeof count_down);
    void *in_file = mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_SHARED, file, 0);
    void *code =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    skip_if(code == MAP_FAILED || in_file == MAP_FAILED, "it may not make code");
    memcpy(code, count_down, sizeof count_down);
    inotify_add_watch(opens, "code", IN_OPEN);
    start_sampling();
    await_timer();
    PROF_SCOPE("/Odd");
    ((void (*)(long))code)(600000000);
    misdescribed(600000000);
    ((void (*)(long))in_file)(600000000);
    CHECK(read(opens, &(struct inotify_event){0}, sizeof(struct inotify_event)) < 0);
}
#else
SCENARIO(runs_odd_code)
{
    skip_if(true, "its code is for x86-64");
}
#endif

SCENARIO(forks_and_execs_while_busy)
{
    start_profiling();
    for (int i = 0; i < 20; i++) {
        PROF_SCOPE("/Parent");
        COMPUTE_US(10000);
        pid_t child = fork();
        if (!child && i == 10) {
            CHECK(has_default_signals());
            start_profiling();
            await_timer();
            for (int turn = 0; turn < 40; turn++)
                step(0);
            exit(0);
        }
        if (!child)
            _exit(execl("/bin/true", "true", NULL));
        await_child(child);
    }
    COMPUTE_US(10000);
    execl("/bin/sh", "sh", "-c", "i=0; while [ $i -lt 50000 ]; do i=$((i + 1)); done", NULL);
    CHECK(false);
}
