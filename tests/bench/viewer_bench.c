/* The live viewer at 160 by 50: how soon it answers a key, and what watching costs. */
#include "protocol/containers/array.h"
#include "tests/bench/viewer_rig.h"
#include "tests/support/bench.h"

#include <math.h>

enum {
    PRESSES = 24,
    MEASURED_SECONDS = 10,
    FILLING_SECONDS = 80, /* until 1,000 processes have filled the playback's budgets */
    FULL_SECONDS = 30,
};

/* The presses are spread over the time in which a summary is received, parsed and painted. */
static void measure_key_during_summary(struct rig *rig)
{
    double seconds[PRESSES], slow = 0;
    for (size_t press = 0; press < PRESSES; press++) {
        seconds[press] = rig_press_after_summary(rig, 0.005 * (double)press, "w", "whole");
        slow += seconds[press] > 0.016;
        rig_press(rig, "w");
    }
    bench_result("Whole run, while a summary is parsed", 1e3 * bench_median(seconds, PRESSES), "ms",
                 BENCH_AT_MOST, 16);
    bench_result("Those presses that took over 16 ms", 100 * slow / PRESSES, "%", BENCH_AT_MOST,
                 10);
}

static void measure_keys(void)
{
    static const struct {
        const char *what, *first, *keys[2];
    } cases[] = {
        {"Move a page", "", {"\033[6~", "\033[5~"}},
        {"Collapse or expand all", "", {"C", "E"}},
        {"Sort by half-cut FPS or by share", "", {"f", "s"}},
        {"Path tree or flat list", "", {"3", "1"}},
        {"Path tree or call tree", "", {"2", "1"}},
        {"Flame graph and back", "", {"7", "1"}},
        {"Whole run or last 0.5 s", "", {"w", "w"}},
        {"Details and back", "", {"\n", "\n"}},
        {"Step in time", "[", {"[", "]"}},
        {"Type in the filter", " /ste", {"p", "\177"}},
    };
    bench_heading("Key to painted screen, with 10,000 live rows (median)");
    struct rig rig;
    rig_start(&rig, 1, 10000);
    measure_key_during_summary(&rig);
    double most_cpu = 0;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        if (*cases[i].first)
            rig_press(&rig, cases[i].first);
        double seconds[PRESSES], cpu[PRESSES];
        for (size_t press = 0; press < PRESSES; press++) {
            double cpu_before = bench_cpu_seconds(rig.viewer);
            seconds[press] = rig_press(&rig, cases[i].keys[press % 2]);
            cpu[press] = bench_cpu_seconds(rig.viewer) - cpu_before;
        }
        most_cpu = fmax(most_cpu, bench_median(cpu, PRESSES));
        bench_result(cases[i].what, 1e3 * bench_median(seconds, PRESSES), "ms", BENCH_AT_MOST, 16);
    }
    bench_result("The costliest of these in CPU time", 1e3 * most_cpu, "ms", BENCH_AT_MOST, 16);
    rig_stop(&rig);
}

static double cpu_seconds(const struct rig *rig)
{
    return bench_cpu_seconds(rig->viewer) + bench_cpu_seconds(rig->helper);
}

static double percent_of_core(struct rig *rig, double seconds)
{
    double cpu = cpu_seconds(rig), start = bench_seconds(CLOCK_MONOTONIC);
    rig_watch(rig, seconds);
    return 100 * (cpu_seconds(rig) - cpu) / (bench_seconds(CLOCK_MONOTONIC) - start);
}

static double percent_watching(int programs, int scopes)
{
    struct rig rig;
    rig_start(&rig, programs, scopes);
    double percent = percent_of_core(&rig, MEASURED_SECONDS);
    rig_stop(&rig);
    return percent;
}

static void measure_fleet(void)
{
    bench_heading("Watching, profview and its helper counted");
    bench_result("1 process of 100 scopes", percent_watching(1, 100), "% core", BENCH_AT_MOST, 1);
    double quarter = percent_watching(250, 50);
    bench_result("250 processes of 50 scopes", quarter, "% core", BENCH_NO_GOAL, 0);

    struct rig rig;
    rig_start(&rig, 1000, 50);
    double whole = percent_of_core(&rig, MEASURED_SECONDS);
    bench_result("1,000 processes of 50 scopes", whole, "% core", BENCH_AT_MOST, 50);
    bench_result("Cost of each, against one of 250", whole / 4 / quarter, "x", BENCH_AT_MOST, 1.25);
    rig_watch(&rig, FILLING_SECONDS);
    double full_mb = bench_resident_mb(rig.viewer) + bench_resident_mb(rig.helper);
    rig_press(&rig, "p");
    bench_result("Their list, with the history full", percent_of_core(&rig, FULL_SECONDS), "% core",
                 BENCH_AT_MOST, 50);
    double later_mb = bench_resident_mb(rig.viewer) + bench_resident_mb(rig.helper);
    bench_result("Resident memory", later_mb, "MB", BENCH_AT_MOST, 300);
    bench_result("Its growth over 60,000 more summaries", 100 * (later_mb / full_mb - 1), "%",
                 BENCH_AT_MOST, 1);
    bench_result("All 1,000 are shown as running (1 is yes)", rig_counts_running(&rig, 1000), "",
                 BENCH_AT_LEAST, 1);
    rig_press(&rig, "m");
    bench_result("All merged into one tree", percent_of_core(&rig, MEASURED_SECONDS), "% core",
                 BENCH_AT_MOST, 50);
    rig_stop(&rig);
}

int main(void)
{
    measure_keys();
    measure_fleet();
    return 0;
}
