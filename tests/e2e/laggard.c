/* A game that lags for known reasons while nobody watches, and deadlocks when its input ends. */
#include <poll.h>
#include <prof.h>
#include <pthread.h>
#include <time.h>
#include <unistd.h>

enum {
    LAG_MS = 300 /* far above anything that a busy machine adds to a frame */
};

static pthread_mutex_t world = PTHREAD_MUTEX_INITIALIZER, assets = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t both_hold_one;

static double cpu_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static void compute(double ms)
{
    for (double end = cpu_ms() + ms; cpu_ms() < end;)
        continue;
}

static void play_frame(int frame)
{
    prof_tag("map", frame / 50 == 1 ? "desert" : "forest");
    PROF_GAUGE("/Frame", frame);
    {
        PROF_SCOPE("/Step");
        compute(0.2);
        PROF_SCOPE("Pathfind");
        compute(frame == 60 ? LAG_MS : 0.05);
    }
    if (frame == 120) {
        PROF_SCOPE("/Save");
        poll(NULL, 0, LAG_MS);
    }
    if (frame == 160)
        poll(NULL, 0, LAG_MS);
    {
        PROF_IDLE("/Vsync");
        poll(NULL, 0, frame == 180 ? 3 * LAG_MS : 1);
    }
    prof_frame();
}

static void *load_assets(void *unused)
{
    pthread_setname_np(pthread_self(), "loader");
    PROF_SCOPE("/Load");
    pthread_mutex_lock(&assets);
    {
        PROF_IDLE("Queue");
        pthread_barrier_wait(&both_hold_one);
    }
    PROF_SCOPE("LockWorld");
    pthread_mutex_lock(&world);
    return unused;
}

int main(void)
{
    pthread_t loader;
    pthread_barrier_init(&both_hold_one, NULL, 2);
    pthread_create(&loader, NULL, load_assets, NULL);
    prof_frame();
    for (int frame = 0; frame < 200; frame++)
        play_frame(frame);
    {
        PROF_IDLE("/Menu");
        puts("played");
        fflush(stdout);
        getchar();
    }

    PROF_SCOPE("/Spawn");
    pthread_mutex_lock(&world);
    pthread_barrier_wait(&both_hold_one);
    PROF_SCOPE("LockAssets");
    pthread_mutex_lock(&assets);
    return 0;
}
