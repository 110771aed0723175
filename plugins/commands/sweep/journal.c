/* sweep.journal: a line that identifies the sweep, then a record for each finished run, in the
 * order of finishing. A checksum tells a whole record from one that a kill or a power cut tore, so
 * nothing has to wait for the disk. */
#include "sweep.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <throng/sdk/path.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

typedef struct record {
    uint64_t run, size_bytes, checksum; /* the run's result follows */
} record_t;

static throng_status_t cannot_write(const journal_t *journal, throng_error_t *err) {
    const bool full = errno == ENOSPC || errno == EDQUOT || errno == EFBIG;
    throng_error_set(err, "cannot write: %s; %s", strerror(errno),
                     full ? "free some space, and repeat the command to resume"
                          : "choose a folder that you can write to");
    throng_error_locate(err, (throng_place_t){.file = journal->path});
    return THRONG_E_SYSTEM;
}

/* Unbuffered, so that no child inherits bytes that are yet to be written. */
static throng_status_t append(journal_t *journal, const void *bytes, size_t size_bytes,
                              throng_error_t *err) {
    if (fwrite(bytes, 1, size_bytes, journal->file) != size_bytes)
        return cannot_write(journal, err);
    journal->size_bytes += size_bytes;
    return THRONG_OK;
}

static void unmap(journal_t *journal) {
    if (journal->mapped) munmap(journal->mapped, journal->mapped_bytes);
    journal->mapped = NULL;
}

throng_status_t journal_map(journal_t *journal, throng_error_t *err) {
    unmap(journal);
    void *mapped =
        mmap(NULL, journal->size_bytes, PROT_READ, MAP_PRIVATE, fileno(journal->file), 0);
    if (mapped == MAP_FAILED) return cannot_write(journal, err);
    journal->mapped = mapped;
    journal->mapped_bytes = journal->size_bytes;
    return THRONG_OK;
}

static void note(journal_t *journal, uint64_t run, span_t span) {
    journal->finished += !journal->spans[run].at;
    journal->spans[run] = span;
}

/* Gives the end of the last whole record. */
static uint64_t read_records(journal_t *journal, uint64_t at) {
    for (record_t record; journal->size_bytes - at >= sizeof record;) {
        memcpy(&record, journal->mapped + at, sizeof record);
        const span_t span = {at + sizeof record, record.size_bytes};
        if (record.run >= journal->runs || span.size_bytes > journal->size_bytes - span.at ||
            XXH3_64bits_withSeed(journal->mapped + span.at, span.size_bytes, record.run) !=
                record.checksum)
            break;
        note(journal, record.run, span);
        at = span.at + span.size_bytes;
    }
    return at;
}

throng_status_t journal_refuse(const plan_t *plan, throng_error_t *err) {
    return throng_refuse(
        err, (throng_place_t){.file = plan->out},
        "it holds a different sweep: the model, its data or plugins, the parameters, seeds or "
        "ticks have changed; choose another --out, or remove this folder");
}

static throng_status_t resume(journal_t *journal, const plan_t *plan, const char *heading,
                              throng_error_t *err) {
    const size_t length = strlen(heading);
    THRONG_TRY(journal_map(journal, err));
    const bool torn = journal->size_bytes < length; /* by a full disk; it then starts again */
    if (memcmp(journal->mapped, heading, torn ? journal->size_bytes : length) != 0)
        return journal_refuse(plan, err);
    journal->size_bytes = torn ? 0 : read_records(journal, length);
    unmap(journal);
    return ftruncate(fileno(journal->file), (off_t)journal->size_bytes) == 0
               ? THRONG_OK
               : cannot_write(journal, err);
}

/* Without a journal, files of these names are not this sweep's to replace. */
static throng_status_t check_unused(const journal_t *journal, plan_t *plan, throng_error_t *err) {
    static const char *const NAMES[] = {TABLE_NAME, REPORT_NAME};
    if (access(journal->path, F_OK) == 0) return THRONG_OK;
    for (size_t i = 0; i < THRONG_COUNT(NAMES); i++) {
        const char *path = throng_arena_format(&plan->arena, "%s/%s", plan->out, NAMES[i]);
        if (!path) return throng_no_memory(err);
        if (access(path, F_OK) == 0)
            return throng_refuse(
                err, (throng_place_t){.file = path},
                "this is from other work and would be lost; choose another --out, or remove it");
    }
    return THRONG_OK;
}

/* A record lock belongs to this process alone, so it is free the moment that a sweep is killed. */
static throng_status_t open_locked(journal_t *journal, const plan_t *plan, throng_error_t *err) {
    journal->file = fopen(journal->path, "a+e");
    if (!journal->file) return cannot_write(journal, err);
    setvbuf(journal->file, NULL, _IONBF, 0);
    if (fcntl(fileno(journal->file), F_SETLK, &(struct flock){.l_type = F_WRLCK}) != 0 &&
        (errno == EACCES || errno == EAGAIN))
        return throng_refuse(
            err, (throng_place_t){.file = plan->out},
            "another sweep is running there; wait for it, or choose another --out");
    struct stat status;
    if (fstat(fileno(journal->file), &status) != 0) return cannot_write(journal, err);
    journal->size_bytes = (uint64_t)status.st_size;
    return THRONG_OK;
}

/* What a sweep leaves that is killed while it writes its outputs. */
static void remove_partials(const char *path) {
    DIR *folder = opendir(path);
    if (!folder) return;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (fnmatch(TABLE_NAME ".*.partial", entry->d_name, 0) == 0 ||
            fnmatch(REPORT_NAME ".*.partial", entry->d_name, 0) == 0)
            unlinkat(dirfd(folder), entry->d_name, 0);
    closedir(folder);
}

throng_status_t journal_open(journal_t *journal, plan_t *plan, uint64_t identity,
                             throng_error_t *err) {
    char *path = throng_arena_format(&plan->arena, "%s/sweep.journal", plan->out), heading[64];
    *journal = (journal_t){
        .path = path, .spans = THRONG_NEW(&plan->arena, span_t, plan->runs), .runs = plan->runs};
    if (!path || !journal->spans) return throng_no_memory(err);
    THRONG_TRY(check_unused(journal, plan, err));
    throng_make_folders(path);
    THRONG_TRY(open_locked(journal, plan, err));
    snprintf(heading, sizeof heading, "throng sweep journal 1 %016" PRIx64 "\n", identity);
    if (journal->size_bytes) THRONG_TRY(resume(journal, plan, heading, err));
    if (journal->size_bytes == 0) return append(journal, heading, strlen(heading), err);
    remove_partials(plan->out);
    return THRONG_OK;
}

throng_status_t journal_add(journal_t *journal, uint32_t run, throng_text_t result,
                            throng_error_t *err) {
    const record_t record = {run, result.size_bytes,
                             XXH3_64bits_withSeed(result.data, result.size_bytes, run)};
    THRONG_TRY(append(journal, &record, sizeof record, err));
    THRONG_TRY(append(journal, result.data, result.size_bytes, err));
    note(journal, run, (span_t){journal->size_bytes - result.size_bytes, result.size_bytes});
    return THRONG_OK;
}

findings_t journal_findings(const journal_t *journal, uint32_t run) {
    findings_t findings;
    memcpy(&findings, journal->mapped + journal->spans[run].at, sizeof findings);
    return findings;
}

throng_text_t journal_rows(const journal_t *journal, uint32_t run, const char **prefix) {
    const span_t span = journal->spans[run];
    if (!span.at) return (throng_text_t){*prefix = "", 0};
    *prefix = journal->mapped + span.at + sizeof(findings_t);
    const size_t skipped = sizeof(findings_t) + strlen(*prefix) + 1;
    return (throng_text_t){journal->mapped + span.at + skipped, span.size_bytes - skipped};
}

void journal_close(journal_t *journal) {
    unmap(journal);
    if (journal->file) fclose(journal->file);
}
