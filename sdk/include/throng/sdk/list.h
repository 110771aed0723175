/* Growable arrays, bit sets, and other small things for handling collections. */
#ifndef THRONG_SDK_LIST_H
#define THRONG_SDK_LIST_H

#include <stdbool.h>
#include <throng/base.h>

THRONG_BEGIN_C

#define THRONG_COUNT(array) (sizeof(array) / sizeof *(array))

/* The struct that holds `pointer` as its `member`. */
#define THRONG_OWNER(type, member, pointer)                                                        \
    ((type *)(void *)((char *)(pointer)-offsetof(type, member)))

/* A list starts zeroed, and its owner frees `items`. */
#define THRONG_LIST(type)                                                                          \
    struct {                                                                                       \
        __typeof__(type) *items;                                                                   \
        uint32_t count, capacity;                                                                  \
    }

/* Both are false, with the list unchanged, when memory runs out. */
#define THRONG_RESERVE(list, wanted)                                                               \
    throng_list_reserve(&(list)->items, &(list)->capacity, wanted,                                 \
                        sizeof(__typeof__(*(list)->items)))
#define THRONG_PUSH(list, ...)                                                                     \
    (THRONG_RESERVE(list, (uint64_t)(list)->count + 1) &&                                          \
     ((list)->items[(list)->count] = (__VA_ARGS__), ++(list)->count))

/* Declares `item`, and points it at each item in turn. */
#define THRONG_EACH(item, list)                                                                    \
    for (__typeof__(*(list)->items) *(item) = (list)->items;                                       \
         (item) && (item) < (list)->items + (list)->count; ++(item))

/* Removes each `item` for which `condition` is false, and keeps the order of the rest. */
#define THRONG_KEEP_IF(item, list, condition)                                                      \
    do {                                                                                           \
        uint32_t throng_kept = 0;                                                                  \
        THRONG_EACH(item, list) {                                                                  \
            if (condition) (list)->items[throng_kept++] = *(item);                                 \
        }                                                                                          \
        (list)->count = throng_kept;                                                               \
    } while (0)

/* Copies a size-tagged struct from a side that may know more or fewer of its fields. `to` must be
 * zeroed, so that the missing ones read as absent. */
#define THRONG_COPY_TAGGED(to, from)                                                               \
    __builtin_memcpy(to, from, throng_min_u32((from)->struct_size, sizeof *(to)))
/* Fills in the size-tagged struct of a caller who may know fewer of its fields, from a value. */
#define THRONG_GIVE_TAGGED(to, ...)                                                                \
    do {                                                                                           \
        __typeof__(*(to)) throng_given = (__VA_ARGS__);                                            \
        throng_given.struct_size = throng_min_u32((to)->struct_size, sizeof throng_given);         \
        __builtin_memcpy(to, &throng_given, throng_given.struct_size);                             \
    } while (0)

bool throng_list_reserve(void *items, uint32_t *capacity, uint64_t wanted, size_t item_bytes);

typedef THRONG_LIST(char) throng_bytes_t;

/* False, with the list unchanged, when memory runs out. */
bool throng_bytes_add(throng_bytes_t *bytes, const void *more, size_t size_bytes);

static inline uint32_t throng_min_u32(uint32_t a, uint32_t b) { return a < b ? a : b; }

static inline size_t throng_bits_words(uint32_t count) { return (size_t)count / 64 + 1; }

/* The words above a row of a triangle, in which row N has those for the bits 0 to N. */
static inline size_t throng_bits_above(uint32_t row) {
    return throng_bits_words(row) * (row - row / 64 * 32);
}

static inline bool throng_bits_has(const uint64_t *bits, uint32_t index) {
    return bits[index / 64] >> (index % 64) & 1;
}

static inline void throng_bits_add(uint64_t *bits, uint32_t index) {
    bits[index / 64] |= UINT64_C(1) << (index % 64);
}

static inline void throng_bits_merge(uint64_t *into, const uint64_t *from, size_t words) {
    for (size_t i = 0; i < words; i++) into[i] |= from[i];
}

/* Whether an ascending array holds `id`. */
bool throng_sorted_has(const uint32_t *ids, uint32_t count, uint32_t id);

THRONG_END_C

#endif
