/* An arena: many small allocations that are freed together. It starts zeroed. */
#ifndef THRONG_SDK_ARENA_H
#define THRONG_SDK_ARENA_H

#include <throng/sdk/error.h>

THRONG_BEGIN_C

typedef struct throng_arena {
    struct throng_arena_block *block;
} throng_arena_t;

/* Each returns null when memory runs out. Memory comes zeroed, and strings end in a NUL. */
void *throng_arena_alloc(throng_arena_t *arena, size_t count, size_t item_bytes);
char *throng_arena_copy(throng_arena_t *arena, const char *bytes, size_t size_bytes);
char *throng_arena_string(throng_arena_t *arena, const char *string);
char *throng_arena_format(throng_arena_t *arena, const char *format, ...) THRONG_PRINTF(2);

#define THRONG_NEW(arena, type, count) ((type *)throng_arena_alloc(arena, count, sizeof(type)))

/* A rewind frees all that came after a mark, as if it had never been allocated. */
typedef struct throng_arena_spot {
    struct throng_arena_block *block;
    size_t used_bytes;
} throng_arena_spot_t;

throng_arena_spot_t throng_arena_mark(const throng_arena_t *arena);
void throng_arena_rewind(throng_arena_t *arena, throng_arena_spot_t mark);

void throng_arena_fini(throng_arena_t *arena);

THRONG_END_C

#endif
