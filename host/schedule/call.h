/* One run of a system, and the functions that it calls back. */
#ifndef HOST_CALL_H
#define HOST_CALL_H

#include "schedule/system.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct call {
    throng_call_t table;
    system_t *system;

    pthread_mutex_t lock;           /* guards `err` */
    _Atomic throng_status_t status; /* of the mistake that the lowest id made in a callback */
    throng_error_t *err;
} call_t;

/* Evaluates the system's inputs and copies its globals. `mistake` must last until `call_end`. */
throng_status_t call_begin(call_t *call, system_t *system, throng_error_t *mistake,
                           throng_error_t *err);
/* Reports a mistake if there was one, and otherwise stores the globals. */
throng_status_t call_end(call_t *call, throng_error_t *err);

#endif
