/* Changing the plugins, scripts or model of a world that runs. A failure leaves it as it was. */
#ifndef HOST_SWAP_H
#define HOST_SWAP_H

#include "runtime/runtime.h"

/* swap.c. `origin` gives the place, and the folder that a path is relative to. The first only
 * checks that it could be tried. */
throng_status_t swap_check(throng_t *throng, const char *slot, const char *plugin,
                           const throng_entry_t *origin, throng_error_t *err);
throng_status_t swap_now(throng_t *throng, const char *slot, const char *plugin,
                         const throng_entry_t *origin, throng_error_t *err);

/* scripts.c: the same for the slots `script` and `script:NAME`. Unless `text` is null, it stands
 * for the file. */
bool is_script_slot(const char *slot);
throng_status_t reload_check(throng_t *throng, const char *slot, const char *file,
                             const throng_entry_t *origin, throng_error_t *err);
throng_status_t reload_now(throng_t *throng, const char *slot, const char *file,
                           const throng_entry_t *origin, throng_error_t *err);

/* appointments.c: reads and checks [swap], and makes the swaps of this tick. One that fails is a
 * warning. */
throng_status_t appointments_read(throng_t *throng, throng_error_t *err);
bool appointments_are_due(const throng_t *throng);
void appointments_keep(throng_t *throng);

/* transaction.c: the slot of throng_host_t. */
throng_status_t transact(throng_t *throng, uint32_t flags,
                         throng_status_t (*change)(void *context, throng_error_t *err),
                         void *context, throng_error_t *err);

#endif
