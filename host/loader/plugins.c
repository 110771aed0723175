#include "loader/plugins.h"
#include "platform/platform.h"

#include <libthrong.h>
#include <stdlib.h>
#include <string.h>
#include <throng/sdk/path.h>

static const throng_offer_t *find_offer(const instance_t *instance, const char *id,
                                        uint32_t revision) {
    for (const throng_offer_t *offer = instance->info.description->offers; offer && offer->id;
         offer++)
        if (strcmp(offer->id, id) == 0 && offer->revision >= revision) return offer;
    return NULL;
}

throng_status_t instance_offer(const instance_t *instance, const char *id, const void **table,
                               throng_error_t *err) {
    const throng_offer_t *offer = find_offer(instance, id, 0);
    if (!offer)
        return throng_fail(err, THRONG_E_INPUT,
                           "%s '%s' does not offer %s; choose another from `throng plugin list`",
                           instance->info.kind, instance->info.name, id);
    *table = offer->table;
    return THRONG_OK;
}

_Thread_local const char *running_plugin;

const char *throng_running_plugin(void) { return running_plugin; }

throng_status_t hook_outcome(throng_status_t status, throng_error_t *err) {
    if (!platform_mend_arithmetic() || status != THRONG_OK) return status;
    return throng_fail(err, THRONG_E_INPUT,
                       "it turned on the flushing of denormal numbers, or changed rounding; put "
                       "that back before returning, and use no library built with -ffast-math");
}

throng_status_t instance_blame(const instance_t *instance, throng_status_t status,
                               throng_error_t *err) {
    throng_error_prefix(err, "plugin '%s': ", instance->info.name);
    return throng_at(instance->place, status, err);
}

bool instance_uses(const instance_t *user, const instance_t *provider) {
    THRONG_EACH(used, &user->uses) {
        if (*used == provider) return true;
    }
    return false;
}

bool instance_use(instance_t *user, const instance_t *provider) {
    return instance_uses(user, provider) || THRONG_PUSH(&user->uses, provider);
}

void instance_disuse(instance_t *user, const instance_t *provider) {
    THRONG_KEEP_IF(used, &user->uses, *used != provider);
}

throng_binding_t plugins_find(const plugins_t *plugins, instance_t *user, const char *id,
                              uint32_t revision) {
    THRONG_EACH(instance, &plugins->started) {
        const throng_offer_t *offer = find_offer(*instance, id, revision);
        if (offer && instance_use(user, *instance))
            return (throng_binding_t){offer->table, (*instance)->self};
    }
    return (throng_binding_t){0};
}

static instance_t *find_section(const plugins_t *plugins, const char *section) {
    THRONG_EACH(instance, &plugins->opened) {
        if (throng_name_same((*instance)->section, section)) return *instance;
    }
    return NULL;
}

static throng_status_t find_library(plugins_t *plugins, const char *name, const char *directory,
                                    const library_t **out, throng_error_t *err) {
    if (plugins->confined && shelf_is_path(name))
        return throng_fail(err, THRONG_E_DENIED,
                           "'%.200s' would load native code; name a plugin on the "
                           "plugin_path, or launch with [server] allow_native = true",
                           name);
    return shelf_open(&plugins->shelf, name, directory, out, err);
}

/* One of this library that has retired, or else a new one in that state. */
static throng_status_t find_vacant(plugins_t *plugins, const library_t *library, instance_t **out,
                                   throng_error_t *err) {
    THRONG_EACH(instance, &plugins->all) {
        if ((*instance)->state == RETIRED &&
            (*instance)->info.description == library->info.description)
            return *out = *instance, THRONG_OK;
    }
    const throng_entry_t **settings;
    THRONG_TRY(launch_settings(plugins->launch, library->section,
                               library->info.description->settings, &settings, err));
    instance_t *instance = *out = THRONG_NEW(&plugins->shelf.arena, instance_t, 1);
    if (!instance || !THRONG_PUSH(&plugins->all, instance)) return throng_no_memory(err);
    const instance_t *pattern = plugins->pattern;
    *instance = (instance_t){pattern->host,
                             pattern->world,
                             pattern->throng,
                             library->info,
                             .section = library->section,
                             .settings = settings,
                             .state = RETIRED};
    instance->host.world = &instance->world;
    return THRONG_OK;
}

static throng_status_t open_instance(plugins_t *plugins, const library_t *library,
                                     throng_place_t place, instance_t **out, throng_error_t *err) {
    THRONG_TRY(find_vacant(plugins, library, out, err));
    instance_t *instance = *out;
    char *file = place.file ? strdup(place.file) : NULL;
    if ((place.file && !file) || !THRONG_PUSH(&plugins->opened, instance))
        return free(file), throng_no_memory(err);
    free((char *)instance->place.file);
    instance->place = place;
    instance->place.file = file;
    instance->state = OPENED;
    instance->wanted_by = NULL;
    instance->on_call = false;
    return THRONG_OK;
}

throng_status_t plugins_open(plugins_t *plugins, const char *name, const char *directory,
                             throng_place_t place, instance_t **out, throng_error_t *err) {
    const library_t *library;
    THRONG_TRY(throng_at(place, find_library(plugins, name, directory, &library, err), err));
    const throng_plugin_info_t *info = &library->info;
    *out = find_section(plugins, library->section);
    if (!*out) return open_instance(plugins, library, place, out, err);
    if (throng_same_file((*out)->info.path, info->path)) return THRONG_OK;
    return throng_refuse(err, place, "'%s' and '%s' are both the %s '%s'; use one, or rename one",
                         (*out)->info.path, info->path, info->kind, info->name);
}

throng_status_t plugins_open_anew(plugins_t *plugins, const char *name, const char *directory,
                                  throng_place_t place, instance_t **out, throng_error_t *err) {
    const library_t *library;
    THRONG_TRY(throng_at(place, find_library(plugins, name, directory, &library, err), err));
    return open_instance(plugins, library, place, out, err);
}

/* A service or a transport may open sockets and start programs, with no launch to say how. One that
 * runs already is refused too, as a replay must come to the same verdict under any launch. */
static throng_status_t check_confinement(const plugins_t *plugins, const instance_t *instance,
                                         throng_error_t *err) {
    if (!plugins->confined || strcmp(instance->info.kind, "model") == 0) return THRONG_OK;
    return throng_fail(
        err, THRONG_E_DENIED,
        "plugin '%s' is of the kind %s, and a client may add only logic; choose it at "
        "launch, or launch with [server] allow_native = true",
        instance->info.name, instance->info.kind);
}

static throng_status_t check_offer(const instance_t *instance, wanted_t wanted,
                                   throng_error_t *err) {
    if (find_offer(instance, wanted.id, wanted.revision)) return THRONG_OK;
    THRONG_TRY(instance_offer(instance, wanted.id, &(const void *){NULL}, err));
    return throng_fail(err, THRONG_E_INPUT,
                       "revision %u of %s is needed, and '%s' has an older one; get a newer build",
                       wanted.revision, wanted.id, instance->info.name);
}

throng_status_t plugins_open_for(plugins_t *plugins, const char *name, throng_place_t place,
                                 wanted_t wanted, instance_t **out, throng_error_t *err) {
    const uint32_t opened = plugins->opened.count;
    throng_arena_t scratch = {0};
    const char *directory = throng_arena_directory(&scratch, place.file ? place.file : "");
    if (!directory) return throng_no_memory(err);
    throng_status_t status =
        (wanted.anew ? plugins_open_anew : plugins_open)(plugins, name, directory, place, out, err);
    throng_arena_fini(&scratch);
    THRONG_TRY(status);
    status = wanted.id ? check_offer(*out, wanted, err) : check_confinement(plugins, *out, err);
    if (status != THRONG_OK && plugins->opened.count > opened) plugins_retire(plugins, *out);
    return throng_at(place, status, err);
}

static instance_t *find_provider(const plugins_t *plugins, const instance_t *needy, const char *id,
                                 uint32_t revision) {
    THRONG_EACH(instance, &plugins->opened) {
        if (*instance != needy && find_offer(*instance, id, revision)) return *instance;
    }
    return NULL;
}

static throng_status_t refuse_need(const plugins_t *plugins, const instance_t *needy,
                                   const throng_need_t *need, throng_error_t *err) {
    const instance_t *older = find_provider(plugins, needy, need->id, 0);
    if (!older)
        return throng_refuse(
            err, needy->place,
            "plugin '%s' needs %s, which no plugin in use offers; add one to [host] services",
            needy->info.name, need->id);
    return throng_refuse(
        err, needy->place,
        "plugin '%s' needs revision %u of %s, and '%s' offers %u; use a newer '%s'",
        needy->info.name, need->revision, need->id, older->info.name,
        find_offer(older, need->id, 0)->revision, older->info.name);
}

static throng_status_t refuse_cycle(const instance_t *needy, const instance_t *provider,
                                    throng_error_t *err) {
    throng_error_set(err, "'%s'; remove one of these needs", provider->info.name);
    for (const instance_t *link = needy;; link = link->wanted_by) {
        throng_error_prefix(err, "'%s' needs ", link->info.name);
        if (link == provider || !link->wanted_by) break;
    }
    return throng_refuse(err, needy->place, "plugins form a cycle: %s", err->message);
}

static throng_status_t meet_need(plugins_t *plugins, instance_t *needy, const throng_need_t *need,
                                 throng_error_t *err) {
    instance_t *provider = find_provider(plugins, needy, need->id, need->revision);
    if (!provider && need->fallback) {
        THRONG_TRY(plugins_open(plugins, need->fallback, "", needy->place, &provider, err));
        provider = find_provider(plugins, needy, need->id, need->revision);
    }
    if (!provider) return refuse_need(plugins, needy, need, err);
    if (provider->state == STARTING) return refuse_cycle(needy, provider, err);
    provider->wanted_by = needy;
    if (!instance_use(needy, provider)) return throng_no_memory(err);
    return plugins_start(plugins, provider, err);
}

static void stop(plugins_t *plugins, instance_t *instance) {
    const throng_plugin_t *plugin = instance->info.description;
    plugins->dismiss(instance);
    if (plugin->stop && (instance->state == STARTED || instance->self))
        (void)CALLING(instance, (plugin->stop(instance->self), THRONG_OK));
    platform_mend_arithmetic(); /* it is too late to refuse it */
    plugins->forget(instance);
    free(instance->uses.items);
    instance->uses = (__typeof__(instance->uses)){0};
    instance->self = NULL;
    instance->state = OPENED;
}

static throng_status_t start(plugins_t *plugins, instance_t *instance, throng_error_t *err) {
    const throng_plugin_t *plugin = instance->info.description;
    for (const throng_need_t *need = plugin->needs; need && need->id; need++)
        THRONG_TRY(meet_need(plugins, instance, need, err));
    throng_error_clear(err);
    if (plugin->start)
        THRONG_TRY(hook_outcome(
            CALLING(instance, plugin->start(&instance->host, &instance->self, err)), err));
    return THRONG_PUSH(&plugins->started, instance) ? THRONG_OK : throng_no_memory(err);
}

throng_status_t plugins_start(plugins_t *plugins, instance_t *instance, throng_error_t *err) {
    if (instance->state == STARTED) return THRONG_OK;
    if (instance->state == STARTING)
        return throng_refuse(err, instance->place,
                             "plugin '%s' is loaded by its own start; remove that cycle",
                             instance->info.name);
    instance->state = STARTING;
    const throng_status_t status = start(plugins, instance, err);
    if (status == THRONG_OK) {
        instance->state = STARTED;
        return THRONG_OK;
    }
    stop(plugins, instance);
    plugins_retire(plugins, instance); /* or it would stand in for a mended copy */
    return instance_blame(instance, status, err);
}

void plugins_retire(plugins_t *plugins, instance_t *instance) {
    THRONG_KEEP_IF(kept, &plugins->started, *kept != instance);
    THRONG_KEEP_IF(kept, &plugins->opened, *kept != instance);
    if (instance->state == STARTED) stop(plugins, instance);
    THRONG_EACH(user, &plugins->opened) instance_disuse(*user, instance);
    instance->state = RETIRED;
}

void plugins_seat(plugins_t *plugins, instance_t *heir, const instance_t *old) {
    instance_t **order = plugins->started.items;
    uint32_t at = plugins->started.count - 1;
    while (order[at] != heir) at--;
    for (; at && order[at - 1] != old && !instance_uses(heir, order[at - 1]); at--)
        order[at] = order[at - 1];
    order[at] = heir;
}

void plugins_fini(plugins_t *plugins) {
    while (plugins->started.count) stop(plugins, plugins->started.items[--plugins->started.count]);
    THRONG_EACH(instance, &plugins->all) free((char *)(*instance)->place.file);
    free(plugins->all.items);
    free(plugins->opened.items);
    free(plugins->started.items);
    shelf_fini(&plugins->shelf);
}

/* Looks for the plugin of a section among the files that [swap] names. THRONG_ABSENT if it is none
 * of them; `*out` is null if it may be one that is yet to be built. */
static throng_status_t find_in_swaps(plugins_t *plugins, const char *name, const library_t **out,
                                     throng_error_t *err) {
    throng_status_t status = THRONG_ABSENT;
    *out = NULL;
    THRONG_EACH(entry, &plugins->launch->entries) {
        if (strcmp((*entry)->section, "swap") != 0) continue;
        words_t swaps = {0};
        const throng_status_t split = launch_split(plugins->launch, *entry, &swaps, err);
        THRONG_EACH(swap, &swaps) {
            const char *path = *swap + strcspn(*swap, " \t");
            path += strspn(path, " \t");
            const library_t *library;
            if (!shelf_is_path(path)) continue;
            if (shelf_open(&plugins->shelf, path, (*entry)->directory, &library, err) != THRONG_OK)
                status = THRONG_OK;
            else if (throng_name_same(library->info.name, name))
                status = THRONG_OK, *out = library;
        }
        free(swaps.items);
        THRONG_TRY(split);
    }
    return status;
}

throng_status_t plugins_check_section(plugins_t *plugins, const section_t *section,
                                      throng_error_t *err) {
    if (find_section(plugins, section->name)) return THRONG_OK;
    const char *name = strchr(section->name, '.') + 1;
    const library_t *library;
    const throng_status_t awaited = find_in_swaps(plugins, name, &library, err);
    if (awaited != THRONG_ABSENT) THRONG_TRY(awaited);
    if (!library) {
        const throng_status_t shelved = shelf_open(&plugins->shelf, name, "", &library, err);
        if (shelved != THRONG_OK)
            return awaited == THRONG_OK ? THRONG_OK : throng_at(section->place, shelved, err);
    }
    if (!throng_name_same(library->section, section->name))
        return throng_refuse(err, section->place, "unknown section [%s]; did you mean [%s]?",
                             section->name, library->section);
    const throng_entry_t **unused;
    return launch_settings(plugins->launch, section->name, library->info.description->settings,
                           &unused, err);
}
