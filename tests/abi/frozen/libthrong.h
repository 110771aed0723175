/* libthrong: a world inside your own program. The `throng` command uses nothing else.
 *
 *     create, read and set, load, begin, step..., finish, destroy
 *
 * Call these from one thread, which becomes the control thread. Worlds share nothing, so a process
 * may hold several. After `load`, `begin`, `step` or `finish` fails, only `destroy` is left; but
 * a step that is refused with THRONG_E_INPUT, for edits that cannot be planned, has undone them. */
#ifndef LIBTHRONG_H
#define LIBTHRONG_H

#include <throng/plugin.h>

THRONG_BEGIN_C
#pragma GCC visibility push(default)

typedef struct throng throng_t;

const char *throng_version(void);

/* [any thread; also in a signal handler] The system whose code this thread is in, or null. */
const char *throng_running_system(void);
/* [the same] The plugin whose hook this thread is in, or null. */
const char *throng_running_plugin(void);

/* Null when memory runs out. */
throng_t *throng_create(void);
void throng_destroy(throng_t *throng);

/* Reads a launch (.ini), or takes a model (.toml) with the default launch. */
throng_status_t throng_read(throng_t *throng, const char *path, throng_error_t *err);
/* Sets or replaces one key of the launch, or with a null `text` removes it, or with a null `key`
 * too its section. `origin` stands for a file and line in messages. */
throng_status_t throng_set(throng_t *throng, const char *section, const char *key, const char *text,
                           const char *origin, throng_error_t *err);
/* Sets a key with the place that gave it, and the directory that its paths are relative to. */
throng_status_t throng_put(throng_t *throng, const throng_entry_t *entry, throng_error_t *err);
/* Before `load`: has `locate` say where each model file, script, data file and plugin really is. */
void throng_redirect(throng_t *throng, throng_locate_fn locate, void *context);

/* Starts the plugins, builds the world and plans its schedules. It writes no file. */
throng_status_t throng_load(throng_t *throng, throng_error_t *err);
/* After `load`: the same table that a plugin gets, to add systems or read the world with. */
const throng_host_t *throng_host(throng_t *throng);

/* Opens the outputs and runs the `startup` schedule, unless the world was resumed. */
throng_status_t throng_begin(throng_t *throng, throng_error_t *err);
/* Between ticks: serves clients and behaviours for `seconds`, which may be 0. `*held` starts at 0,
 * and says whether one of them keeps the next tick waiting; the call returns early once none does.
 */
throng_status_t throng_attend(throng_t *throng, double seconds, uint32_t *held,
                              throng_error_t *err);
/* Runs one tick, after attending for as long as it is held. If a client meanwhile stops the run, it
 * runs none. */
throng_status_t throng_step(throng_t *throng, throng_error_t *err);
/* After `begin`: runs one schedule by itself, as a part of the tick that last ran. */
throng_status_t throng_run_schedule(throng_t *throng, const char *schedule, throng_error_t *err);
/* After `begin`: replaces a plugin with another, by name or by path, or with a rebuilt copy. `slot`
 * is "storage", "executor", "scheduler", "scheduler:SCHEDULE", "driver:NAME", "logic:PLUGIN" or
 * "service:PLUGIN"; the last two without a name mean the plugin that has the new one's, as
 * "rebuilt" does for a scheduler or a driver, wherever that is in use. With "script" or
 * "script:NAME", `plugin` is the file of a script to load or reload. After a failure the world goes
 * on as it was. */
throng_status_t throng_swap(throng_t *throng, const char *slot, const char *plugin,
                            throng_error_t *err);
/* Completes the outputs. */
throng_status_t throng_finish(throng_t *throng, throng_error_t *err);

/* On a cluster, a worker whose clock's `worker` is not 0 calls this after `load`, in place of all
 * from `begin` to `finish`, for as long as it succeeds. Each call serves the leader until it has
 * carried out one order. THRONG_ABSENT when the run is over. `leaving` asks for the worker to be
 * drained. */
throng_status_t throng_follow(throng_t *throng, uint32_t leaving, throng_error_t *err);
/* After a failure. If that came of workers coming or going, it gives nonzero, and the world is as
 * it was before `load`, set to meet the others again and resume. */
uint32_t throng_regroup(throng_t *throng);
/* Whether this is a worker whose failure the leader's user hears of anyway. */
uint32_t throng_is_quiet(const throng_t *throng);

/* Instead of `load`: describes each plugin that the launch could name, in the order of the search.
 * A file that cannot be used gets a warning. */
throng_status_t throng_list_plugins(throng_t *throng, throng_listing_fn each, void *context,
                                    throng_error_t *err);
/* Instead of `load`: opens one plugin, by name or by path, and does not start it. `*out` lasts as
 * long as `throng`. */
throng_status_t throng_describe_plugin(throng_t *throng, const char *plugin,
                                       const throng_plugin_info_t **out, throng_error_t *err);

#pragma GCC visibility pop
THRONG_END_C

#endif
