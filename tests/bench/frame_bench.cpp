// What scopes cost in a real frame, against the shared library. With TRACY_CLIENT, Tracy's client
// is measured in the same process, with a reader attached.
extern "C" {
#include "tests/support/bench.h"
}
#include "tests/bench/real_frame.h"

#include <vector>

#ifdef TRACY_CLIENT
#include <common/TracyProtocol.hpp>
#include <tracy/Tracy.hpp>

#include <arpa/inet.h>
#include <err.h>
#include <thread>

#define TRACY_FUNCTION(n) SITE_FUNCTION(tracy_##n, n, ZoneScopedN("Frame" #n), (void)0)
#define TRACY_NAME(n) tracy_##n,
EVERY_SITE(TRACY_FUNCTION)

static frame_code tracy_frame = {[] { FrameMark; }, {EVERY_SITE(TRACY_NAME)}, {0}};

// A capture at its cheapest: it says hello, and throws the stream away.
static void read_tracy()
{
    sockaddr_in address = {AF_INET, htons(8086), {htonl(INADDR_LOOPBACK)}, {}};
    int link = socket(AF_INET, SOCK_STREAM, 0);
    for (int tries = 0; connect(link, (sockaddr *)&address, sizeof address) != 0; usleep(10000))
        if (++tries == 1000)
            err(2, "Tracy does not listen");
    uint32_t version = tracy::ProtocolVersion;
    if (write(link, "TracyPrf", 8) != 8 || write(link, &version, 4) != 4)
        err(2, "Tracy hung up");
    static char stream[1 << 16];
    while (read(link, stream, sizeof stream) > 0)
        continue;
}

BATCH_FUNCTION tracy_batch()
{
    for (int i = 0; i < BATCH; i++) {
        ZoneScopedN("Alone");
    }
}
#endif

static void measure(const char *title, size_t walk_mb, bool reshuffled, double of_reads,
                    double of_tracy)
{
    std::vector<frame_code *> codes = {&bare_frame, &reads_frame, &scopes_frame};
#ifdef TRACY_CLIENT
    codes.push_back(&tracy_frame);
#endif
    const size_t frames = walk_mb < MOST_WALK_MB ? MOST_FRAMES : 201;
    for (size_t frame = 0; frame < 2 * frames; frame++) { // the first half warms up
        if (reshuffled)
            frame_shuffle();
        for (frame_code *code : codes)
            frame_run(code, frame % frames, walk_mb);
    }

    double per_ns = counter_ticks_per_ns();
    auto ns = [=](frame_code &code) { return frame_mean_ticks(&code, frames) / per_ns / SITES; };
    auto goal = [](double target) { return target > 0 ? BENCH_AT_MOST : BENCH_NO_GOAL; };
    bench_heading(title);
    bench_result("a function, bare", ns(bare_frame), "ns", BENCH_NO_GOAL, 0);
    bench_result("with two counter reads", ns(reads_frame), "ns", BENCH_NO_GOAL, 0);
    bench_result("with a scope, and its part of the mark", ns(scopes_frame), "ns", BENCH_NO_GOAL,
                 0);
    bench_result("libprof against two reads", ns(scopes_frame) / ns(reads_frame), "x",
                 goal(of_reads), of_reads);
#ifdef TRACY_CLIENT
    bench_result("with Tracy's zone and mark", ns(tracy_frame), "ns", BENCH_NO_GOAL, 0);
    bench_result("libprof against Tracy", ns(scopes_frame) / ns(tracy_frame), "x", goal(of_tracy),
                 of_tracy);
#else
    (void)of_tracy;
#endif
}

int main()
{
#ifdef TRACY_CLIENT
    std::thread(read_tracy).detach();
    while (!TracyIsConnected)
        usleep(10000);
#endif
    frame_shuffle();
    measure("500 sites, once a frame, after a 4 MB walk", 4, false, 1.35, 1);
    measure("After a 128 MB walk", MOST_WALK_MB, false, 0, 0.7);
    measure("After a 4 MB walk, in a new order each frame", 4, true, 0, 0);
    measure("After a 128 MB walk, in a new order each frame", MOST_WALK_MB, true, 0, 0);
#ifdef TRACY_CLIENT
    bench_heading("One scope in a tight loop");
    bench_result("libprof", floor_ratio(scope_alone_batch, nullptr, ROUNDS), "x floor",
                 BENCH_NO_GOAL, 0);
    bench_result("Tracy", floor_ratio(tracy_batch, nullptr, ROUNDS), "x floor", BENCH_NO_GOAL, 0);
    _exit(0); // Tracy would wait for its reader to ask for names
#endif
}
