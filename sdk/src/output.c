#include <throng/sdk/output.h>

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <throng/sdk/path.h>
#include <unistd.h>

enum { NAME_ATTEMPTS = 100 };

static throng_status_t cannot_write(const throng_output_t *output, throng_error_t *err) {
    const bool full = errno == ENOSPC || errno == EDQUOT || errno == EFBIG;
    throng_error_set(err, "cannot write: %s; %s", strerror(errno),
                     full ? "free some space, or write elsewhere"
                          : "choose a path that you can write to");
    throng_error_locate(err, (throng_place_t){.file = output->path});
    return THRONG_E_SYSTEM;
}

static throng_status_t open_temporary(throng_output_t *output, throng_error_t *err) {
    for (int attempt = 0; attempt < NAME_ATTEMPTS; attempt++) {
        const char *name = throng_arena_format(&output->arena, "%s.%d-%d.partial", output->target,
                                               (int)getpid(), attempt);
        if (!name) return throng_no_memory(err);
        output->file = fopen(name, "wxe");
        if (output->file) {
            output->temporary = name;
            return THRONG_OK;
        }
        if (errno != EEXIST) break;
    }
    return cannot_write(output, err);
}

throng_status_t throng_output_open(throng_output_t *output, const char *path, throng_error_t *err) {
    char *copy = throng_arena_string(&output->arena, path);
    if (!copy) return throng_no_memory(err);
    output->path = output->target = copy;
    throng_make_folders(copy);

    struct stat earlier;
    if (stat(path, &earlier) != 0) return open_temporary(output, err);
    if (!S_ISREG(earlier.st_mode)) {
        output->file = fopen(path, "we");
        return output->file ? THRONG_OK : cannot_write(output, err);
    }
    char real[PATH_MAX];
    if (access(path, W_OK) != 0 || !realpath(path, real)) return cannot_write(output, err);
    output->target = throng_arena_string(&output->arena, real);
    if (!output->target) return throng_no_memory(err);
    THRONG_TRY(open_temporary(output, err));
    fchmod(fileno(output->file), earlier.st_mode & 0777); /* not every file system has modes */
    return THRONG_OK;
}

/* The targets may not exist yet, but their temporaries do, and differ only after the last '-'. */
bool throng_output_collides(const throng_output_t *a, const throng_output_t *b) {
    char first[PATH_MAX], second[PATH_MAX];
    if (!a->temporary || !b->temporary || !realpath(a->temporary, first) ||
        !realpath(b->temporary, second))
        return false;
    return strncmp(first, second, (size_t)(strrchr(first, '-') - first) + 1) == 0;
}

throng_status_t throng_output_check(throng_output_t *output, throng_error_t *err) {
    if (!ferror(output->file)) return THRONG_OK;
    /* The first failure's errno may be long gone; failing once more brings it back. */
    errno = EIO;
    fputc('\n', output->file);
    fflush(output->file);
    return cannot_write(output, err);
}

throng_status_t throng_output_close(throng_output_t *output, throng_error_t *err) {
    FILE *file = output->file;
    if (!file) return THRONG_OK;
    THRONG_TRY(throng_output_check(output, err));
    if (fflush(file) != 0 || (output->temporary && fsync(fileno(file)) != 0 && errno != EINVAL))
        return cannot_write(output, err);
    output->file = NULL;
    return fclose(file) == 0 ? THRONG_OK : cannot_write(output, err);
}

throng_status_t throng_output_publish(throng_output_t *output, throng_error_t *err) {
    THRONG_TRY(throng_output_close(output, err));
    if (output->temporary && rename(output->temporary, output->target) != 0)
        return cannot_write(output, err);
    output->temporary = NULL;
    return THRONG_OK;
}

void throng_output_fini(throng_output_t *output) {
    if (output->file) fclose(output->file);
    if (output->temporary) unlink(output->temporary);
    throng_arena_fini(&output->arena);
    *output = (throng_output_t){0};
}
