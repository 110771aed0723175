#include "launch/launch.h"

#include <stdlib.h>
#include <string.h>

enum { SECTIONS_MAX = 1024, ENTRIES_MAX = 65536 };

void launch_fini(launch_t *launch) {
    free(launch->sections.items);
    free(launch->entries.items);
    throng_map_fini(&launch->by_name);
    throng_map_fini(&launch->paths);
    throng_arena_fini(&launch->arena);
}

static bool keep_path(launch_t *launch, const char **path) {
    return !*path || (*path = throng_map_intern(&launch->paths, &launch->arena, *path));
}

static void lower_case(char *text, size_t length) {
    for (size_t i = 0; i < length; i++)
        if (text[i] >= 'A' && text[i] <= 'Z') text[i] += 'a' - 'A';
}

static const char *full_name(const char *section) {
    if (throng_name_same(section, "server")) return "service.server";
    if (throng_name_same(section, "cluster")) return "service.cluster";
    return throng_name_same(section, "checkpoint") ? "service.checkpoint" : section;
}

throng_status_t launch_add_section(launch_t *launch, const char *name, throng_place_t place,
                                   throng_error_t *err) {
    name = full_name(name);
    THRONG_EACH(section, &launch->sections) {
        if (throng_name_same(section->name, name)) return THRONG_OK;
    }
    if (launch->sections.count == SECTIONS_MAX)
        return throng_refuse(err, place, "a launch has at most %d sections; remove some",
                             SECTIONS_MAX);
    char *copy = throng_arena_string(&launch->arena, name);
    if (!copy || !keep_path(launch, &place.file) ||
        !THRONG_PUSH(&launch->sections, (section_t){copy, place}))
        return throng_no_memory(err);
    lower_case(copy, strlen(copy));
    return THRONG_OK;
}

static throng_entry_t *copy_entry(launch_t *launch, const throng_entry_t *entry) {
    throng_arena_t *arena = &launch->arena;
    throng_entry_t *copy = THRONG_NEW(arena, throng_entry_t, 1);
    char *section = throng_arena_string(arena, full_name(entry->section));
    if (!copy || !section) return NULL;
    lower_case(section, strlen(section));
    *copy = *entry;
    copy->struct_size = sizeof *copy;
    copy->section = section;
    copy->key = throng_arena_string(arena, entry->key);
    copy->text = throng_arena_string(arena, entry->text);
    const bool placed = keep_path(launch, &copy->directory) && keep_path(launch, &copy->place.file);
    return copy->key && copy->text && placed ? copy : NULL;
}

throng_status_t launch_put(launch_t *launch, const throng_entry_t *entry, throng_error_t *err) {
    THRONG_TRY(launch_add_section(launch, entry->section, entry->place, err));
    throng_entry_t *copy = copy_entry(launch, entry);
    char *name =
        throng_arena_format(&launch->arena, "%s]%s", full_name(entry->section), entry->key);
    if (!copy || !name) return throng_no_memory(err);
    lower_case(name, strlen(strcmp(copy->section, "params") == 0 ? copy->section : name));

    throng_entry_t *earlier = throng_map_find(&launch->by_name, name);
    if (earlier && earlier->place.line && entry->place.line)
        return throng_refuse(err, entry->place,
                             "'%s' was already set on line %u; keep one of the two", entry->key,
                             earlier->place.line);
    if (earlier) THRONG_KEEP_IF(kept, &launch->entries, *kept != earlier);
    if (launch->entries.count == ENTRIES_MAX)
        return throng_refuse(err, entry->place, "a launch has at most %d keys; remove some",
                             ENTRIES_MAX);
    if (!THRONG_PUSH(&launch->entries, copy) || !throng_map_put(&launch->by_name, name, copy))
        return throng_no_memory(err);
    return THRONG_OK;
}

/* `by_name` keeps the entry, but without a line that a later one could be said to repeat. */
static bool remove_if_named(throng_entry_t *entry, const char *section, const char *key) {
    if (!throng_name_same(entry->section, section) || (key && !throng_name_same(entry->key, key)))
        return false;
    entry->place.line = 0;
    return true;
}

void launch_remove(launch_t *launch, const char *section, const char *key) {
    section = full_name(section);
    THRONG_KEEP_IF(kept, &launch->entries, !remove_if_named(*kept, section, key));
    if (!key) THRONG_KEEP_IF(kept, &launch->sections, !throng_name_same(kept->name, section));
}

static throng_status_t copy_launch(launch_t *to, const launch_t *from, throng_error_t *err) {
    *to = (launch_t){from->file, .locate = from->locate, .locate_context = from->locate_context};
    if (!keep_path(to, &to->file)) return throng_no_memory(err);
    THRONG_EACH(section, &from->sections)
        THRONG_TRY(launch_add_section(to, section->name, section->place, err));
    THRONG_EACH(entry, &from->entries) THRONG_TRY(launch_put(to, *entry, err));
    return THRONG_OK;
}

/* Without the memory for a copy, it stays as it is. */
void launch_compact(launch_t *launch) {
    launch_t copy;
    const bool copied = copy_launch(&copy, launch, &(throng_error_t){0}) == THRONG_OK;
    launch_fini(copied ? launch : &copy);
    if (copied) *launch = copy;
}
