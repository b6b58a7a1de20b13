/* A C++ engine that was written for Tracy, with a C library: see library.c. */
#include <tracy/Tracy.hpp>
#include <tracy/TracyOpenGL.hpp>
#include <tracy/TracyVulkan.hpp>

#include <condition_variable>
#include <mutex>
#include <string>
#include <thread>

extern "C" void library_step(int frame);

enum {
    FRAMES = 30,
    SLOW_FRAME = 20,
};

namespace game
{

struct World {
    TracyLockable(std::mutex, mutex);

    void update(int frame)
    {
        ZoneScopedC(tracy::Color::DarkOrange2);
        std::lock_guard<LockableBase(std::mutex)> lock(mutex);
        LockMark(mutex);
        {
            ZoneScopedN("Read/Write");
            if (frame != SLOW_FRAME)
                return;
            ZoneText("level.pak and more", 9);
            ZoneValue(18446744073709551615ULL);
            ZoneTextF("%d%%", 50);
            TracyMessageL("100%s");
            std::this_thread::sleep_for(std::chrono::milliseconds(300));
        }
    }
};

} // namespace game

static void run_system(const std::string &name)
{
    ZoneScopedN(__func__);
    ZoneName(name.c_str(), name.size());
    ZoneTransientN(transient, ("/" + name).c_str(), true);
    (void)name;
}

static void switch_zones(int frame)
{
    ZoneNamedN(never, "Never", false);
    ZoneNameV(never, "Nor this", 8);
    ZoneNamedNC(odd, "Odd", 0xff0000, frame % 2);
    TracyPlot("Active", int64_t{ZoneIsActiveV(odd)} + int64_t{ZoneIsActiveV(never)});
    (void)frame;
}

static void unwind()
{
    try {
        ZoneScopedN("Thrown");
        ZoneNameF("%s", "out");
        throw 1;
    } catch (int) {
    }
}

static void use_the_classes()
{
#ifdef TRACY_ENABLE
    static const tracy::SourceLocationData location = {"Direct", "f", "f.cpp", 1, 0};
    tracy::ScopedZone zone(&location);
    tracy::Lockable<std::mutex> mutex(&location);
    std::lock_guard<decltype(mutex)> lock(mutex);
#endif
}

static void suspend_a_job()
{
    static const char *const fiber = "job";
    TracyFiberEnter(fiber);
    ZoneScopedN("Job");
    TracyFiberLeave;
    {
        ZoneScopedN("Scheduler");
    }
    TracyFiberEnter(fiber);
    (void)fiber;
}

static void mix_audio()
{
    tracy::SetThreadName("audio");
    for (int i = 0; i < 10; i++) {
        FrameMarkStart("Audio");
        ZoneScopedN("Mix");
        FrameMarkEnd("Audio");
    }
}

int main()
{
    game::World world;
    TracyGpuContext;
    FrameMark;
    for (int frame = 0; frame < FRAMES; frame++) {
        TracyGpuZone("Draw");
        TracyAlloc(&world, sizeof world);
        world.update(frame);
        FrameMarkNamed("Physics");
        run_system("ai/path");
        switch_zones(frame);
        unwind();
        use_the_classes();
        suspend_a_job();
        TracyFiberLeave;
        library_step(frame);
        FrameMark;
    }
    std::thread(mix_audio).join();
}
