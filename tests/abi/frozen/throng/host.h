/* What the host does for a plugin: settings, other plugins, threads, memory and the log. */
#ifndef THRONG_HOST_H
#define THRONG_HOST_H

#include <throng/executor.h>
#include <throng/world.h>

/* One key of the launch, from its file or from an option. It lasts as long as the world. */
typedef struct throng_entry {
    uint32_t struct_size;
    const char *section;
    const char *key;
    const char *text;      /* a declared path is already resolved; null if the key was not given */
    int64_t integer;       /* of a declared integer or truth */
    double real;           /* of a declared number */
    const char *directory; /* that a path in `text` is relative to; empty or ending in '/' */
    throng_place_t place;
} throng_entry_t;

/* A table that another plugin offers, and the `self` to call it with. */
typedef struct throng_binding {
    const void *table;
    void *self;
} throng_binding_t;

typedef struct throng_plugin_info {
    uint32_t struct_size;
    const char *kind, *name, *version, *summary, *path; /* none is null */
    const struct throng_plugin *description;            /* in the layout of this host */
    /* The XXH3 of its file when it was loaded. It may be 0 for a bundled one that is not logic. */
    uint64_t checksum;
    uint32_t bundled; /* 1 if its file is among those that came with the host */
} throng_plugin_info_t;

/* `name` is what finds the plugin: that of its file, whatever it calls itself. */
typedef void (*throng_listing_fn)(void *context, const char *name,
                                  const throng_plugin_info_t *info);

/* The flags of `transact`. */
enum {
    /* Meanwhile THRONG_E_DENIED is the answer to a plugin's path, and to a `load` without an `id`
     * of a plugin of any kind but "model". */
    THRONG_CONFINED = 1 << 0,
    THRONG_REDECLARES = 1 << 1, /* meanwhile the world is as in a swap */
};

typedef struct throng_host_s throng_host_t;
struct throng_host_s {
    uint32_t struct_size;
    uint32_t threads;    /* fixed for the life of the world */
    const char *version; /* of the runtime */
    const char *vector;  /* "portable", "avx2" or "avx512" */
    const throng_world_t *world;

    /* [at rest] A key that the caller declared in its `settings`; null for any other. */
    const throng_entry_t *(*setting)(const throng_host_t *host, const char *key);
    /* [at rest] Every key that was given, in any section; null past the last. */
    const throng_entry_t *(*entry)(const throng_host_t *host, uint32_t index);

    /* [at rest] The first started plugin that offers `id` at `revision` or later. The table is
     * null when there is none, which cannot happen for an id in the caller's `needs`. A plugin that
     * another has found or loaded an interface of cannot be swapped while that one runs. In `stop`,
     * only the bindings of `needs` are still good. */
    throng_binding_t (*find)(const throng_host_t *host, const char *id, uint32_t revision);
    /* [at rest] Loads and starts a plugin, by name or by a path relative to `place`, unless it is
     * in use already. If `id` is not null the plugin must offer it at `revision` or later, and
     * `out` is bound to that. */
    throng_status_t (*load)(const throng_host_t *host, const char *name, throng_place_t place,
                            const char *id, uint32_t revision, throng_binding_t *out,
                            throng_error_t *err);
    /* [at rest] The plugins in use, in the order of starting; null past the last. */
    const throng_plugin_info_t *(*plugin)(const throng_host_t *host, uint32_t index);
    /* [at rest] Visits the plugins that `load` would find by name, in use or not. It opens each
     * file, and passes over any that is broken. */
    throng_status_t (*list_plugins)(const throng_host_t *host, throng_listing_fn each,
                                    void *context, throng_error_t *err);

    /* [at rest] The one that is now the "storage", "scheduler" or "executor"; otherwise null. */
    const throng_plugin_info_t *(*in_slot)(const throng_host_t *host, const char *slot);

    /* [in `attend`, or in `ready` of a world that resumes] As throng_swap in libthrong.h. */
    throng_status_t (*swap)(const throng_host_t *host, const char *slot, const char *plugin,
                            throng_error_t *err);
    /* [as `swap`] Calls `change`. The plugins that it loaded then get `build`, `ready` and
     * `begin`, the spaces are checked, and the schedules planned. If any of that fails, all that
     * was declared, loaded, edited or spawned is taken back. Commands that were applied are for the
     * caller to undo. */
    throng_status_t (*transact)(const throng_host_t *host, uint32_t flags,
                                throng_status_t (*change)(void *context, throng_error_t *err),
                                void *context, throng_error_t *err);
    /* [in `attend`] Runs `startup` and each `observe` again, for a world that began without a
     * model. A failure is the world's. */
    throng_status_t (*start_up)(const throng_host_t *host, throng_error_t *err);

    /* [any thread] The `loop` of whichever executor is in use; before there is one, a plain loop.
     */
    void (*loop)(const throng_host_t *host, uint32_t count, uint32_t grain, throng_range_fn body,
                 void *context);

    /* [any thread] realloc for memory that grows with the number of entities: aligned to 64 bytes,
     * on huge pages, and null (with `block` intact) when it would pass the memory limit, where
     * malloc would succeed and the kernel end the process later. A size of 0 frees. */
    void *(*bulk)(const throng_host_t *host, void *block, uint64_t size_bytes);

    /* [any thread] One line for the user, on standard error. On a cluster only the leader's is
     * printed. */
    void (*warn)(const throng_host_t *host, throng_place_t place, const char *message);

    /* [at rest] What to open for an input file that the model or the launch names. It is `path`,
     * except in a replay or on a cluster, which have their own copies. A copy lasts as long as the
     * world. */
    const char *(*locate)(const throng_host_t *host, const char *path);

    /* [at rest] Calls the caller's own `work`, on every worker of a cluster together. */
    throng_status_t (*together)(const throng_host_t *host, throng_text_t message,
                                throng_error_t *err);
};

/* Answers `locate` for a world, with `path` itself where it has nothing better. */
typedef const char *(*throng_locate_fn)(void *context, const char *path);

#endif
