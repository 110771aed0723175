#include "loader/library.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

static const char SUFFIX[] = ".so";

static bool has_suffix(const char *name) {
    const char *dot = strrchr(name, '.');
    return dot && strcmp(dot, SUFFIX) == 0;
}

/* The bundled plugins lie in throng/ beside this library, wherever that has been put. */
static const char *bundled_folder(throng_arena_t *arena) {
    Dl_info library;
    char real[PATH_MAX];
    if (!dladdr(SUFFIX, &library) || !realpath(library.dli_fname, real)) return NULL;
    return throng_arena_beside(arena, real, "throng/");
}

throng_status_t shelf_init(shelf_t *shelf, launch_t *launch, const throng_entry_t *plugin_path,
                           uint32_t vector, throng_error_t *err) {
    shelf->launch = launch;
    shelf->vector = vector;
    shelf->folders.count = 0;
    THRONG_TRY(launch_split(launch, plugin_path, &shelf->folders, err));
    THRONG_EACH(folder, &shelf->folders) {
        const char *path = throng_arena_path(&shelf->arena, plugin_path->directory, *folder);
        *folder = path ? throng_arena_format(&shelf->arena, "%s/", path) : NULL;
        if (!*folder) return throng_no_memory(err);
        if (access(*folder, X_OK) != 0)
            return throng_refuse(err, plugin_path->place,
                                 "there is no folder '%s'; correct plugin_path", path);
    }
    const char *bundled = bundled_folder(&shelf->arena);
    return bundled && THRONG_PUSH(&shelf->folders, bundled) ? THRONG_OK : throng_no_memory(err);
}

void shelf_fini(shelf_t *shelf) {
    free(shelf->folders.items);
    free(shelf->libraries.items);
    throng_arena_fini(&shelf->arena);
}

/* The path of each .so on the shelf, in the order of the search. */
static throng_status_t shelf_list(const shelf_t *shelf, throng_arena_t *scratch, words_t *paths,
                                  throng_error_t *err) {
    bool stored = true;
    THRONG_EACH(folder, &shelf->folders) {
        struct dirent **files = NULL;
        const int count = scandir(*folder, &files, NULL, alphasort);
        if (count < 0 && errno == ENOMEM) stored = false;
        for (int i = 0; i < count; i++) {
            if (stored && has_suffix(files[i]->d_name)) {
                const char *path = throng_arena_format(scratch, "%s%s", *folder, files[i]->d_name);
                stored = path && THRONG_PUSH(paths, path);
            }
            free(files[i]);
        }
        free(files);
    }
    return stored ? THRONG_OK : throng_no_memory(err);
}

static const char *stem_of(throng_arena_t *arena, const char *path) {
    const char *file = strrchr(path, '/') + 1;
    return throng_arena_copy(arena, file, strlen(file) - strlen(SUFFIX));
}

static throng_status_t search(throng_arena_t *scratch, const words_t *paths, const char *name,
                              const char **out, throng_error_t *err) {
    throng_hint_t hint = {.wrong = name};
    THRONG_EACH(path, paths) {
        const char *stem = stem_of(scratch, *path);
        if (!stem) return throng_no_memory(err);
        if (throng_name_same(stem, name)) return *out = *path, THRONG_OK;
        throng_hint_offer(&hint, stem);
    }
    return throng_fail(err, THRONG_E_INPUT, "no plugin is named '%.200s'; %s", name,
                       hint.nearest
                           ? throng_hint_text(&hint, "")
                           : "see `throng plugin list`, or add its folder to [host] plugin_path");
}

bool shelf_is_path(const char *name) { return strchr(name, '/') || has_suffix(name); }

static throng_status_t locate(const shelf_t *shelf, throng_arena_t *scratch, const char *name,
                              const char *directory, const char **out, throng_error_t *err) {
    if (!*name)
        return throng_fail(err, THRONG_E_INPUT,
                           "the plugin's name is empty; give one from `throng plugin list`");
    if (shelf_is_path(name)) {
        /* Without a slash, dlopen would search the system's libraries. */
        *out = throng_arena_path(scratch, *directory || strchr(name, '/') ? directory : "./", name);
        if (*out) *out = launch_locate(shelf->launch, *out);
        return *out ? THRONG_OK : throng_no_memory(err);
    }
    /* Listing the folders costs more than the rest of loading a small model. */
    *out = throng_arena_format(scratch, "%s%s%s", shelf->folders.items[0], name, SUFFIX);
    if (*out && access(*out, F_OK) == 0) return THRONG_OK;

    words_t paths = {0};
    throng_status_t status = shelf_list(shelf, scratch, &paths, err);
    if (status == THRONG_OK) status = search(scratch, &paths, name, out, err);
    free(paths.items);
    return status;
}

static uint64_t checksum_of(const char *path) {
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) return 0;
    XXH3_state_t state;
    XXH3_64bits_reset(&state);
    char bytes[1 << 16];
    ssize_t got;
    while ((got = read(file, bytes, sizeof bytes)) > 0)
        XXH3_64bits_update(&state, bytes, (size_t)got);
    close(file);
    return got == 0 ? XXH3_64bits_digest(&state) : 0;
}

/* Others may be installed beside them. BUNDLED_FILES is of the form "/a.so/b.so/". */
static bool is_bundled(const shelf_t *shelf, const char *path) {
    const char *folder = shelf->folders.items[shelf->folders.count - 1];
    char file[NAME_MAX + sizeof "//"];
    if (strncmp(path, folder, strlen(folder)) != 0) return false;
    snprintf(file, sizeof file, "/%s/", path + strlen(folder));
    return strstr(BUNDLED_FILES, file);
}

static throng_status_t describe(shelf_t *shelf, const char *path, library_t *library,
                                throng_error_t *err) {
    throng_arena_t *arena = &shelf->arena;
    throng_plugin_t *plugin = THRONG_NEW(arena, throng_plugin_t, 1);
    if (!plugin) return throng_no_memory(err);
    THRONG_TRY(description_adopt(arena, library->given, path, plugin, err));
    const bool unread = !library->image_checksum && strcmp(plugin->kind, "model") == 0;
    library->info =
        (throng_plugin_info_t){.struct_size = sizeof library->info,
                               .kind = plugin->kind,
                               .name = plugin->name,
                               .version = plugin->version ? plugin->version : "",
                               .summary = plugin->summary ? plugin->summary : "",
                               .path = throng_arena_string(arena, path),
                               .description = plugin,
                               .checksum = unread ? checksum_of(path) : library->image_checksum,
                               .bundled = is_bundled(shelf, path)};
    library->section = throng_arena_format(arena, "%s.%s", plugin->kind, plugin->name);
    return library->info.path && library->section ? THRONG_OK : throng_no_memory(err);
}

static throng_status_t open_path(shelf_t *shelf, const char *path, const library_t **out,
                                 throng_error_t *err) {
    image_t image;
    THRONG_TRY(image_load(path, is_bundled(shelf, path), &image, err));
    const throng_plugin_t *given = image.entry(shelf->vector);
    THRONG_EACH(known, &shelf->libraries) {
        if ((*known)->given == given && strcmp((*known)->info.path, path) == 0)
            return *out = *known, THRONG_OK;
    }
    library_t *library = THRONG_NEW(&shelf->arena, library_t, 1);
    if (!library) return throng_no_memory(err);
    *library = (library_t){.given = given, .image_checksum = image.checksum};
    THRONG_TRY(describe(shelf, path, library, err));
    *out = library;
    return THRONG_PUSH(&shelf->libraries, *out) ? THRONG_OK : throng_no_memory(err);
}

throng_status_t shelf_open(shelf_t *shelf, const char *name, const char *directory,
                           const library_t **out, throng_error_t *err) {
    const throng_arena_spot_t mark = throng_arena_mark(&shelf->arena);
    throng_arena_t scratch = {0};
    const char *path;
    throng_status_t status = locate(shelf, &scratch, name, directory, &path, err);
    if (status == THRONG_OK) status = open_path(shelf, path, out, err);
    if (status != THRONG_OK) throng_arena_rewind(&shelf->arena, mark);
    throng_arena_fini(&scratch);
    return status;
}

/* A file is hidden by an earlier one of its name. */
static throng_status_t visit_paths(shelf_t *shelf, throng_arena_t *scratch, const words_t *paths,
                                   const throng_host_t *critic, throng_listing_fn each,
                                   void *context, throng_error_t *err) {
    const char **names = THRONG_NEW(scratch, const char *, paths->count);
    if (!names) return throng_no_memory(err);
    for (uint32_t i = 0; i < paths->count; i++) {
        names[i] = stem_of(scratch, paths->items[i]);
        if (!names[i]) return throng_no_memory(err);
        uint32_t first = 0;
        while (!throng_name_same(names[first], names[i])) first++;
        const library_t *library;
        if (first < i) continue;
        if (shelf_open(shelf, paths->items[i], "", &library, err) == THRONG_OK)
            each(context, names[i], &library->info);
        else if (critic)
            throng_warn(critic, (throng_place_t){0}, "%s", err->message);
    }
    return THRONG_OK;
}

throng_status_t shelf_visit(shelf_t *shelf, const throng_host_t *critic, throng_listing_fn each,
                            void *context, throng_error_t *err) {
    throng_arena_t scratch = {0};
    words_t paths = {0};
    throng_status_t status = shelf_list(shelf, &scratch, &paths, err);
    if (status == THRONG_OK)
        status = visit_paths(shelf, &scratch, &paths, critic, each, context, err);
    free(paths.items);
    throng_arena_fini(&scratch);
    return status;
}
