/* Measures the heap of the test's own process. */
#ifndef TESTS_HEAP_H
#define TESTS_HEAP_H

#include <stddef.h>

/* Those allocated and not yet freed. It gives 0 under a sanitizer, which has a heap of its own. */
size_t heap_bytes(void);

#endif
