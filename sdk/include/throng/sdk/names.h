/* Names: checking them, finding them, and suggesting one for a misspelling. */
#ifndef THRONG_SDK_NAMES_H
#define THRONG_SDK_NAMES_H

#include <stdbool.h>
#include <throng/sdk/arena.h>

THRONG_BEGIN_C

enum { THRONG_NAME_MAX = 128 }; /* bytes */

/* Letters, digits and underscores; anything outside ASCII counts as a letter. */
bool throng_name_char(char c);
/* How far those go in `text`, short of a blank or of what is not UTF-8. */
size_t throng_name_bytes(const char *text);

/* Refuses what an expression could not name. `what` is, say, "component". */
throng_status_t throng_name_check(const char *what, const char *name, throng_error_t *err);

/* The same for up to `parts_max` such names with dots between them. */
throng_status_t throng_dotted_name_check(const char *what, const char *name, uint32_t parts_max,
                                         throng_error_t *err);

/* Equality that ignores letter case and how accents are spelt, whatever the locale. */
bool throng_name_same(const char *a, const char *b);

/* For lists that end with a null pointer. A null list holds nothing. */
size_t throng_names_count(const char *const *names);
bool throng_names_have(const char *const *names, const char *name);

/* A hash map from names, which it borrows, to pointers. It starts zeroed. */
typedef struct throng_map {
    struct throng_map_entry *entries;
    uint32_t count, capacity;
} throng_map_t;

void *throng_map_find(const throng_map_t *map, const char *name);
/* Adds or replaces. False when memory runs out, which replacing never does. */
bool throng_map_put(throng_map_t *map, const char *name, void *value);
void throng_map_remove(throng_map_t *map, const char *name);
/* The one copy of `name` in `arena`, which `map` is the index of. Null when memory runs out, and
 * for a null name. */
const char *throng_map_intern(throng_map_t *map, throng_arena_t *arena, const char *name);
void throng_map_fini(throng_map_t *map);

/* Gathers the names that a user might have meant. Start with `{.wrong = name}`. */
typedef struct throng_hint {
    const char *wrong;
    const char *nearest; /* null unless some name is close */
    size_t distance;
    char text[400];
} throng_hint_t;

void throng_hint_offer(throng_hint_t *hint, const char *name);
void throng_hint_offer_all(throng_hint_t *hint, const throng_map_t *map);

/* "did you mean 'x'?", or else the choices, or `remedy` when none was offered. */
const char *throng_hint_text(throng_hint_t *hint, const char *remedy);
/* A blank and a sentence, if the nearest name looks just like the wrong one; or else "". */
const char *throng_hint_remark(const throng_hint_t *hint);

THRONG_END_C

#endif
