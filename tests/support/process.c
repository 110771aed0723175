#include "support/process.h"

#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SECONDS_MAX = 220 };

static void require(bool holds, const char *what) {
    if (holds) return;
    perror(what);
    abort();
}

void *lasting(size_t size_bytes) {
    static struct block {
        struct block *previous;
        max_align_t bytes[];
    } *volatile last; /* keeps every block reachable, so that none counts as a leak */
    struct block *block = calloc(1, sizeof *block + size_bytes);
    require(block, "calloc");
    block->previous = last;
    last = block;
    return block->bytes;
}

char *format(const char *pattern, ...) {
    va_list arguments;
    va_start(arguments, pattern);
    const size_t size = (size_t)vsnprintf(NULL, 0, pattern, arguments) + 1;
    va_end(arguments);
    char *text = lasting(size);
    va_start(arguments, pattern);
    vsnprintf(text, size, pattern, arguments);
    va_end(arguments);
    return text;
}

char *read_stream(FILE *file, size_t *size_bytes) {
    require(file && fseek(file, 0, SEEK_END) == 0, "read_stream");
    const size_t size = (size_t)ftell(file);
    char *text = lasting(size + 1);
    rewind(file);
    require(fread(text, 1, size, file) == size, "fread");
    fclose(file);
    if (size_bytes) *size_bytes = size;
    return text;
}

process_t process_start(const char *const *arguments, process_options_t options) {
    process_t process = {.out = tmpfile(), .err = tmpfile()};
    require(process.out && process.err, "tmpfile");
    process.id = fork();
    require(process.id >= 0, "fork");
    if (process.id) return process;

    prctl(PR_SET_PDEATHSIG, SIGKILL);
    alarm(SECONDS_MAX);
    dup2(fileno(process.out), STDOUT_FILENO);
    dup2(options.terminal ? options.terminal : fileno(process.err), STDERR_FILENO);
    if (options.file_bytes_max)
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){options.file_bytes_max, options.file_bytes_max});
    execvp(arguments[0], (char *const *)arguments);
    perror(arguments[0]);
    _exit(127);
}

outcome_t process_wait(process_t process) {
    int status;
    struct rusage usage;
    require(wait4(process.id, &status, 0, &usage) == process.id, "wait4");
    outcome_t *outcome = lasting(sizeof *outcome);
    outcome->status = WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
    outcome->out = read_stream(process.out, NULL);
    outcome->err = read_stream(process.err, NULL);
    outcome->json = json_loads(outcome->out, 0, NULL);
    outcome->peak_kib = usage.ru_maxrss;
    return *outcome;
}

outcome_t process_run(const char *const *arguments) {
    return process_wait(process_start(arguments, (process_options_t){0}));
}
