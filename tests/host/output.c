/* Programs whose PROF_OUTPUT is large, is moved away, or is not what it seems. */
#include "tests/host/scenario.h"

#include <fcntl.h>

SCENARIO(exits_with_16000_paths)
{
    for (int i = 0; i < 16000; i++) {
        char name[128];
        snprintf(name, sizeof name, "/System %d/%0100d", i / 50, i);
        prof_begin(prof_lookup(name));
        prof_end();
    }
    exit(0);
}

SCENARIO(has_its_output_rotated)
{
    work(50);
    await_line("output.jsonl");
    CHECK(rename("output.jsonl", "output.jsonl.1") == 0);
    await_line("output.jsonl");
    work(50);
    CHECK(unlink("output.jsonl") == 0);
}

/* PROF_OUTPUT is /dev/fd/9. */
SCENARIO(reuses_the_outputs_number)
{
    CHECK(dup2(open("output.jsonl", O_WRONLY | O_CREAT, 0600), 9) == 9);
    work(100);
    await_line("output.jsonl");
    CHECK(dup2(open("own", O_WRONLY | O_CREAT, 0600), 9) == 9);
    prof_shutdown();
    CHECK(lseek(9, 0, SEEK_END) == 0);
}

/* PROF_OUTPUT is /dev/stdout. */
SCENARIO(has_a_child_that_redirects_its_output)
{
    int file = open("own", O_WRONLY | O_CREAT, 0600);
    work(100);
    pid_t child = fork();
    if (!child) {
        CHECK(dup2(file, STDOUT_FILENO) == STDOUT_FILENO);
        work(7);
        exit(0);
    }
    await_child(child);
    CHECK(lseek(file, 0, SEEK_END) == 0);
}

static void check_output_is_refused(const char *output)
{
    int file = open("target", O_WRONLY | O_CREAT, 0666);
    skip_if(lchown(output, NOBODY, NOBODY) != 0, "it needs root");
    work(100);
    prof_shutdown();
    CHECK(lseek(file, 0, SEEK_END) == 0);
}

SCENARIO(finds_anothers_file)
{
    check_output_is_refused("target");
}

SCENARIO(finds_anothers_link)
{
    CHECK(symlink("target", "link") == 0);
    check_output_is_refused("link");
}
