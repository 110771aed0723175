/* Plugin files: finding them, vetting them and opening them. */
#ifndef HOST_LIBRARY_H
#define HOST_LIBRARY_H

#include "launch/launch.h"

/* One build of a plugin, at one path. */
typedef struct library {
    throng_plugin_info_t info;
    const char *section;          /* "kind.name" */
    const throng_plugin_t *given; /* of which `info` has the host's copy */
    uint64_t image_checksum;
} library_t;

/* Where plugins are looked for, and those that have been found. */
typedef struct shelf {
    const launch_t *launch;
    words_t folders; /* each ends in '/'; the bundled plugins come last */
    uint32_t vector;
    THRONG_LIST(const library_t *) libraries;
    throng_arena_t arena;
} shelf_t;

/* It starts zeroed, and this may be repeated. `shelf_fini` is safe afterwards, whatever the result.
 */
throng_status_t shelf_init(shelf_t *shelf, launch_t *launch, const throng_entry_t *plugin_path,
                           uint32_t vector, throng_error_t *err);
void shelf_fini(shelf_t *shelf);

/* `name` is a plugin's name, or a path from `directory`. Its code stays mapped until the process
 * ends, so there is nothing to close. A file that has not changed gives the same library again. */
throng_status_t shelf_open(shelf_t *shelf, const char *name, const char *directory,
                           const library_t **out, throng_error_t *err);

/* The `list_plugins` of throng_host_t. `critic`, unless null, warns of files that are broken. */
throng_status_t shelf_visit(shelf_t *shelf, const throng_host_t *critic, throng_listing_fn each,
                            void *context, throng_error_t *err);

/* Otherwise it is the name of a plugin. */
bool shelf_is_path(const char *name);

typedef struct image {
    throng_plugin_fn entry;
    uint64_t checksum; /* of the file; 0 if it is a bundled one that was not read */
} image_t;

/* image.c: gives the code of the file as it is now. */
throng_status_t image_load(const char *path, bool bundled, image_t *out, throng_error_t *err);
/* Its parts, for a trial. `name` is for the dynamic loader, and `path` for messages. If that loader
 * refuses, the status is THRONG_ABSENT, with a message. */
throng_status_t image_open(const char *name, const char *path, throng_plugin_fn *entry,
                           throng_error_t *err);
throng_status_t image_check_arithmetic(const char *path, throng_error_t *err);

/* trial.c: `image_open` and every check of the description, in a child process. */
throng_status_t trial_run(const char *name, const char *path, throng_error_t *err);

/* description.c: checks `given`, and copies it into the layout of this host. */
throng_status_t description_adopt(throng_arena_t *arena, const throng_plugin_t *given,
                                  const char *path, throng_plugin_t *out, throng_error_t *err);
/* Follows every pointer of such a copy. At a wild one it crashes, or gives false. */
bool description_walk(const throng_plugin_t *plugin);

/* interfaces.c. A message goes after the plugin's name. */
throng_status_t interface_check(const throng_offer_t *offer, throng_error_t *err);
/* Whether each required slot of one that has passed points into a loaded file. */
bool interface_is_loaded(const throng_offer_t *offer);

/* elf.c: refuses an open file that would crash the dynamic loader. */
throng_status_t elf_check(int file, const char *path, throng_error_t *err);

#endif
