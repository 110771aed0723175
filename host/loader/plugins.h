/* The plugins in use: started in the order of their needs, and stopped in reverse. */
#ifndef HOST_PLUGINS_H
#define HOST_PLUGINS_H

#include "loader/library.h"

typedef struct instance instance_t;
struct instance {
    /* Each instance has its own copy of the tables, which tells the host who is calling. */
    throng_host_t host;
    throng_world_t world;
    struct throng *throng;

    throng_plugin_info_t info;
    throng_place_t place;            /* where it was named; it owns the file's name */
    const char *section;             /* "kind.name" */
    const throng_entry_t **settings; /* ends with a null pointer */
    void *self;
    enum { OPENED, STARTING, STARTED, RETIRED } state;
    const instance_t *wanted_by;          /* while it is starting */
    THRONG_LIST(const instance_t *) uses; /* those whose interfaces it may hold */
    bool on_call; /* a scheduler or a driver, which stops once no schedule needs it */
};

typedef struct plugins {
    launch_t *launch;
    shelf_t shelf;
    const instance_t *pattern;             /* whose tables each instance copies */
    void (*dismiss)(instance_t *stopping); /* drops all that could call it */
    void (*forget)(instance_t *stopped);   /* drops the rest of what it registered */
    bool confined;                         /* to those that have a name on the shelf */
    THRONG_LIST(instance_t *) opened;
    THRONG_LIST(instance_t *) started;
    /* Callers may still look at one that has retired, so it is not freed, but kept for the next
     * instance of its library. */
    THRONG_LIST(instance_t *) all;
} plugins_t;

/* Opens a plugin and checks its settings, or finds it among those opened. Opening every plugin of
 * a launch before starting any lets a need be met by one that is named later. */
throng_status_t plugins_open(plugins_t *plugins, const char *name, const char *directory,
                             throng_place_t place, instance_t **out, throng_error_t *err);
/* Opens a new instance, whether or not there is one. */
throng_status_t plugins_open_anew(plugins_t *plugins, const char *name, const char *directory,
                                  throng_place_t place, instance_t **out, throng_error_t *err);

typedef struct wanted {
    const char *id; /* that it must offer, at `revision` or later; or null */
    uint32_t revision;
    bool anew;
} wanted_t;

/* Either of those, by a name or a path from the file of `place`. One that is not as wanted is
 * refused, and does not stay open for that. */
throng_status_t plugins_open_for(plugins_t *plugins, const char *name, throng_place_t place,
                                 wanted_t wanted, instance_t **out, throng_error_t *err);
/* Starts what it needs, then itself. Does nothing if it has started. */
throng_status_t plugins_start(plugins_t *plugins, instance_t *instance, throng_error_t *err);
/* Stops one if it has started, and drops it. */
void plugins_retire(plugins_t *plugins, instance_t *instance);
/* Gives `heir` the place of `old` in the order of hooks, as far as its needs allow. */
void plugins_seat(plugins_t *plugins, instance_t *heir, const instance_t *old);
/* Stops them all. */
void plugins_fini(plugins_t *plugins);

/* Has the value of `call`, during which a crash names the plugin. */
extern _Thread_local const char *running_plugin;
#define CALLING(instance, call)                                                                    \
    ({                                                                                             \
        const char *const outer_plugin = running_plugin;                                           \
        running_plugin = (instance)->info.name;                                                    \
        const throng_status_t called = (call);                                                     \
        running_plugin = outer_plugin;                                                             \
        called;                                                                                    \
    })

/* Passes on what a hook returned, but fails one that changed the arithmetic, and mends that. */
throng_status_t hook_outcome(throng_status_t status, throng_error_t *err);
/* Passes on a failure, with the plugin's name and the place that named it. */
throng_status_t instance_blame(const instance_t *instance, throng_status_t status,
                               throng_error_t *err);

/* The table that `instance` offers, which it must. */
throng_status_t instance_offer(const instance_t *instance, const char *id, const void **table,
                               throng_error_t *err);
throng_binding_t plugins_find(const plugins_t *plugins, instance_t *user, const char *id,
                              uint32_t revision);
/* Notes that `user` may hold an interface of `provider`. False when memory runs out. */
bool instance_use(instance_t *user, const instance_t *provider);
void instance_disuse(instance_t *user, const instance_t *provider);
bool instance_uses(const instance_t *user, const instance_t *provider);

/* Checks a [KIND.NAME] section, though its plugin may not be in use. */
throng_status_t plugins_check_section(plugins_t *plugins, const section_t *section,
                                      throng_error_t *err);

#endif
