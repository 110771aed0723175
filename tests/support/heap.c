#include "support/heap.h"

#include <malloc.h>
#include <stdlib.h>

/* The C library counts the free blocks in a thread's cache as in use, and their number differs from
 * run to run. Criterion starts a new process for each test, which then has no such cache. */
__attribute__((constructor)) static void go_without_the_cache(void) {
    setenv("GLIBC_TUNABLES", "glibc.malloc.tcache_count=0", 1);
}

size_t heap_bytes(void) {
    const struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}
