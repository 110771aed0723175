/* The launch: keys from an INI file and from options, each with the place that gave it. */
#ifndef HOST_LAUNCH_H
#define HOST_LAUNCH_H

#include <throng/plugin.h>
#include <throng/sdk/list.h>
#include <throng/sdk/names.h>
#include <throng/sdk/path.h>

typedef struct section {
    const char *name;
    throng_place_t place;
} section_t;

/* Starts zeroed. Sections and keys match in any letter case, except the keys of [params].
 * [checkpoint], [cluster] and [server] are short for [service.checkpoint] and so on. */
typedef struct launch {
    const char *file; /* null when there was none */
    THRONG_LIST(section_t) sections;
    THRONG_LIST(throng_entry_t *) entries;
    throng_map_t by_name;
    throng_map_t paths;      /* the files and directories of its places, interned */
    throng_locate_fn locate; /* or null */
    void *locate_context;
    throng_arena_t arena;
} launch_t;

static inline const char *launch_locate(const launch_t *launch, const char *path) {
    return launch->locate ? launch->locate(launch->locate_context, path) : path;
}

void launch_fini(launch_t *launch);
/* Frees what replaced keys and readings of settings have left behind. Every entry moves. */
void launch_compact(launch_t *launch);

/* Adds a section unless it is there. */
throng_status_t launch_add_section(launch_t *launch, const char *name, throng_place_t place,
                                   throng_error_t *err);
/* Copies `entry` in. It replaces an earlier value, unless both are lines of a file. */
throng_status_t launch_put(launch_t *launch, const throng_entry_t *entry, throng_error_t *err);
/* With a null `key`, the whole section. */
void launch_remove(launch_t *launch, const char *section, const char *key);

/* ini.c */
throng_status_t launch_read_ini(launch_t *launch, const char *path, throng_error_t *err);

/* settings.c: checks a section against what is `declared` for it. `*out` gets one entry for each
 * declared key, in that order, whether or not it was given. */
throng_status_t launch_settings(launch_t *launch, const char *section,
                                const throng_setting_t *declared, const throng_entry_t ***out,
                                throng_error_t *err);

bool launch_parse_integer(const char *text, int64_t *out);

typedef THRONG_LIST(const char *) words_t;

/* Splits a setting at its commas. */
throng_status_t launch_split(launch_t *launch, const throng_entry_t *entry, words_t *out,
                             throng_error_t *err);

#endif
