#include "pool.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <throng/sdk/progress.h>
#include <unistd.h>

enum { LINES_REMEMBERED_MAX = 4096, REDRAW_NS = 100000000 };

/* Shared with a child. An exit status would not do: a plugin may call exit(0) half-way. */
typedef struct verdict {
    bool reached;
    throng_status_t status;
    throng_error_t error;
} verdict_t;

typedef struct child {
    pid_t id; /* 0 while the place is free */
    uint32_t task;
    int result, messages; /* files in memory, which unlike pipes never make the child wait */
    verdict_t verdict;
} child_t;

typedef struct pool {
    pool_tasks_t *tasks;
    log_t *log;
    child_t *children; /* in shared memory; a child writes only its own verdict */
    uint32_t next, running, ended;
    sigset_t awaited, mask_before;
    throng_progress_t progress;
} pool_t;

static throng_status_t cannot(const char *what, throng_error_t *err) {
    return throng_fail(err, THRONG_E_SYSTEM, "cannot %s: %s; try fewer --jobs", what,
                       strerror(errno));
}

static throng_status_t work(const pool_tasks_t *tasks, const child_t *child, throng_error_t *err) {
    FILE *out = fdopen(child->result, "w");
    if (!out) return throng_no_memory(err);
    const throng_status_t status = tasks->work(tasks->work_context, child->task, out, err);
    const bool whole = !ferror(out);
    if ((fclose(out) != 0 || !whole) && status == THRONG_OK) return cannot("keep its results", err);
    return status;
}

static _Noreturn void be_child(const pool_t *pool, child_t *child, pid_t parent) {
    /* The parent may have died before the request took hold. */
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent) _exit(EXIT_FAILURE);
    /* A terminal signals the whole group, and it is for the parent to act. */
    signal(SIGINT, SIG_IGN);
    signal(SIGHUP, SIG_IGN);
    sigprocmask(SIG_SETMASK, &pool->mask_before, NULL);
    dup2(child->messages, STDERR_FILENO);
    child->verdict.status = work(pool->tasks, child, &child->verdict.error);
    child->verdict.reached = true;
    fflush(stdout);
    _exit(EXIT_SUCCESS);
}

static void release(child_t *child) {
    if (child->result >= 0) close(child->result);
    if (child->messages >= 0) close(child->messages);
    child->id = 0;
}

static throng_status_t start(pool_t *pool, child_t *child, uint32_t task, throng_error_t *err) {
    *child = (child_t){.task = task,
                       .result = memfd_create("result", MFD_CLOEXEC),
                       .messages = memfd_create("messages", MFD_CLOEXEC)};
    const pid_t parent = getpid(), id = child->result < 0 || child->messages < 0 ? -1 : fork();
    if (id == 0) be_child(pool, child, parent);
    if (id < 0) {
        const throng_status_t status = cannot("start a process", err);
        release(child);
        return status;
    }
    child->id = id;
    pool->running++;
    return THRONG_OK;
}

static bool is_skipped(const pool_tasks_t *tasks, uint32_t task) {
    return tasks->skip && tasks->skip(tasks->context, task);
}

static throng_status_t fill(pool_t *pool, throng_error_t *err) {
    const pool_tasks_t *tasks = pool->tasks;
    for (child_t *child = pool->children; child < pool->children + tasks->jobs; child++) {
        while (pool->next < tasks->count && is_skipped(tasks, pool->next)) pool->next++;
        if (!child->id && pool->next < tasks->count)
            THRONG_TRY(start(pool, child, pool->next++, err));
    }
    return THRONG_OK;
}

static throng_status_t map(int file, throng_text_t *out, throng_error_t *err) {
    struct stat status;
    *out = (throng_text_t){0};
    if (fstat(file, &status) != 0) return cannot("read a result", err);
    if (status.st_size == 0) return THRONG_OK;
    const char *data = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, file, 0);
    if (data == MAP_FAILED) return cannot("read a result", err);
    *out = (throng_text_t){data, (uint64_t)status.st_size};
    return THRONG_OK;
}

static void unmap(throng_text_t text) {
    if (text.data) munmap((void *)text.data, text.size_bytes);
}

/* Short of memory, a line is merely passed on again. */
static void pass_on(pool_t *pool, const char *bytes, size_t size_bytes) {
    log_t *log = pool->log;
    char *line = strndup(bytes, size_bytes);
    if (!line || !throng_map_find(&log->seen, line)) {
        throng_progress_clear(&pool->progress);
        fprintf(stderr, "%.*s\n", (int)size_bytes, bytes);
        char *kept = line && log->seen.count < LINES_REMEMBERED_MAX
                         ? throng_arena_string(&log->arena, line)
                         : NULL;
        if (kept) throng_map_put(&log->seen, kept, kept);
    }
    free(line);
}

static throng_status_t relay_messages(pool_t *pool, const child_t *child, throng_error_t *err) {
    throng_text_t text;
    THRONG_TRY(map(child->messages, &text, err));
    for (size_t at = 0, length; at < text.size_bytes; at += length + 1) {
        const char *end = memchr(text.data + at, '\n', text.size_bytes - at);
        length = (end ? (size_t)(end - text.data) : text.size_bytes) - at;
        pass_on(pool, text.data + at, length);
    }
    unmap(text);
    return THRONG_OK;
}

static outcome_t judge(const verdict_t *verdict, int ending) {
    if (verdict->reached)
        return (outcome_t){verdict->status == THRONG_OK ? TASK_DONE : TASK_FAILED,
                           .error = verdict->error};
    outcome_t outcome = {.kind = TASK_CRASHED};
    if (!WIFSIGNALED(ending))
        throng_error_set(&outcome.error, "a plugin ended its process, with status %d",
                         WEXITSTATUS(ending));
    else if (WTERMSIG(ending) == SIGKILL)
        throng_error_set(&outcome.error, "it was killed; if memory ran out, try fewer --jobs");
    else
        throng_error_set(&outcome.error, "it crashed: %s", strsignal(WTERMSIG(ending)));
    return outcome;
}

static throng_status_t collect(pool_t *pool, const child_t *child, int ending,
                               throng_error_t *err) {
    outcome_t outcome = judge(&child->verdict, ending);
    THRONG_TRY(relay_messages(pool, child, err));
    if (outcome.kind == TASK_DONE)
        THRONG_TRY(map(child->result, &outcome.result, err));
    else
        throng_progress_clear(&pool->progress);
    const throng_status_t status =
        pool->tasks->collect(pool->tasks->context, child->task, &outcome, err);
    unmap(outcome.result);
    return status;
}

static throng_status_t reap(pool_t *pool, throng_error_t *err) {
    for (child_t *child = pool->children; child < pool->children + pool->tasks->jobs; child++) {
        int ending;
        if (!child->id || waitpid(child->id, &ending, WNOHANG) != child->id) continue;
        const throng_status_t status = collect(pool, child, ending, err);
        release(child);
        pool->running--;
        pool->ended++;
        THRONG_TRY(status);
    }
    return THRONG_OK;
}

static throng_status_t supervise(pool_t *pool, throng_error_t *err) {
    for (;;) {
        THRONG_TRY(fill(pool, err));
        if (pool->running == 0) return THRONG_OK;
        const int number =
            sigtimedwait(&pool->awaited, NULL, &(struct timespec){.tv_nsec = REDRAW_NS});
        if (number > 0 && number != SIGCHLD) return pool->tasks->interrupted = true, THRONG_OK;
        THRONG_TRY(reap(pool, err));
        throng_progress_update(&pool->progress, pool->ended, pool->tasks->count);
    }
}

static void await_signals(pool_t *pool) {
    struct sigaction hangup;
    sigaction(SIGHUP, NULL, &hangup);
    signal(SIGCHLD, SIG_DFL); /* were it ignored, children would vanish unseen */
    sigemptyset(&pool->awaited);
    sigaddset(&pool->awaited, SIGCHLD);
    sigaddset(&pool->awaited, SIGINT);
    sigaddset(&pool->awaited, SIGTERM);
    if (hangup.sa_handler != SIG_IGN) sigaddset(&pool->awaited, SIGHUP); /* unless under nohup */
    sigprocmask(SIG_BLOCK, &pool->awaited, &pool->mask_before);
}

/* Some senders signal both a process and its group, and the second must not end this one. */
static void restore_signals(const pool_t *pool) {
    for (int number; (number = sigtimedwait(&pool->awaited, NULL, &(struct timespec){0})) > 0;)
        if (number != SIGCHLD) pool->tasks->interrupted = true;
    sigprocmask(SIG_SETMASK, &pool->mask_before, NULL);
}

static void end_children(const pool_t *pool) {
    for (child_t *child = pool->children; child < pool->children + pool->tasks->jobs; child++) {
        if (!child->id) continue;
        kill(child->id, SIGKILL);
        waitpid(child->id, NULL, 0);
        release(child);
    }
}

throng_status_t pool_run(pool_tasks_t *tasks, log_t *log, throng_error_t *err) {
    const size_t size_bytes = tasks->jobs * sizeof(child_t);
    pool_t pool = {.tasks = tasks, .log = log};
    pool.children =
        mmap(NULL, size_bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (pool.children == MAP_FAILED) return throng_no_memory(err);
    for (uint32_t task = 0; task < tasks->count; task++) pool.ended += is_skipped(tasks, task);
    throng_progress_init(&pool.progress, tasks->unit, pool.ended);
    fflush(NULL); /* or a child could write the same bytes again */
    await_signals(&pool);
    const throng_status_t status = supervise(&pool, err);
    end_children(&pool);
    restore_signals(&pool);
    throng_progress_clear(&pool.progress);
    munmap(pool.children, size_bytes);
    return status;
}

void log_fini(log_t *log) {
    throng_map_fini(&log->seen);
    throng_arena_fini(&log->arena);
}
