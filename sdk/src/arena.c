#include <throng/sdk/arena.h>

#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_BLOCK_BYTES = 512, BLOCK_BYTES_MAX = 1 << 20, ALIGNMENT = alignof(max_align_t) };

typedef struct throng_arena_block {
    struct throng_arena_block *previous;
    size_t used, size;
    alignas(max_align_t) char bytes[];
} block_t;

void *throng_arena_alloc(throng_arena_t *arena, size_t count, size_t item_bytes) {
    size_t size;
    if (__builtin_mul_overflow(count, item_bytes, &size) || size > SIZE_MAX / 2) return NULL;
    size = (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;

    block_t *block = arena->block;
    if (!block || block->size - block->used < size) {
        size_t room = block ? block->size * 2 : FIRST_BLOCK_BYTES;
        if (room > BLOCK_BYTES_MAX) room = BLOCK_BYTES_MAX;
        if (room < size) room = size;
        block = calloc(1, sizeof *block + room);
        if (!block) return NULL;
        block->previous = arena->block;
        block->size = room;
        arena->block = block;
    }
    block->used += size;
    return block->bytes + block->used - size;
}

char *throng_arena_copy(throng_arena_t *arena, const char *bytes, size_t size_bytes) {
    char *copy = throng_arena_alloc(arena, size_bytes + 1, 1);
    if (copy && size_bytes) memcpy(copy, bytes, size_bytes);
    return copy;
}

char *throng_arena_string(throng_arena_t *arena, const char *string) {
    return throng_arena_copy(arena, string, strlen(string));
}

char *throng_arena_format(throng_arena_t *arena, const char *format, ...) {
    char *formatted;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&formatted, format, arguments);
    va_end(arguments);
    if (length < 0) return NULL;
    char *copy = throng_arena_copy(arena, formatted, (size_t)length);
    free(formatted);
    return copy;
}

throng_arena_spot_t throng_arena_mark(const throng_arena_t *arena) {
    return (throng_arena_spot_t){arena->block, arena->block ? arena->block->used : 0};
}

void throng_arena_rewind(throng_arena_t *arena, throng_arena_spot_t mark) {
    while (arena->block != mark.block) {
        block_t *block = arena->block;
        arena->block = block->previous;
        free(block);
    }
    if (!mark.block) return;
    memset(mark.block->bytes + mark.used_bytes, 0, mark.block->used - mark.used_bytes);
    mark.block->used = mark.used_bytes;
}

void throng_arena_fini(throng_arena_t *arena) {
    throng_arena_rewind(arena, (throng_arena_spot_t){0});
}
