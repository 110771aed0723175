/* Arrays that grow with the number of entities, from the host's `bulk` memory. */
#ifndef THRONG_SDK_BULK_H
#define THRONG_SDK_BULK_H

#include <stdbool.h>
#include <string.h>
#include <throng/host.h>

/* Resizes the array that the pointer at `address` points to. False, with the array as it was, when
 * memory runs out. A count of 0 frees it. */
static inline bool throng_bulk_resize(const throng_host_t *host, void *address, uint64_t count,
                                      uint32_t element_bytes) {
    void *block;
    memcpy(&block, address, sizeof block);
    block = host->bulk(host, block, count * element_bytes);
    if (!block && count) return false;
    memcpy(address, &block, sizeof block);
    return true;
}

#define THRONG_BULK_RESIZE(host, array, count)                                                     \
    throng_bulk_resize(host, &(array), count, sizeof *(array))

#endif
