#include <throng/sdk/names.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <throng/sdk/error.h>
#include <throng/sdk/text.h>

static bool is_digit(char c) { return c >= '0' && c <= '9'; }

bool throng_name_char(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || is_digit(c) || c == '_' ||
           (unsigned char)c > 127;
}

size_t throng_name_bytes(const char *text) {
    size_t length = 0, size;
    uint32_t code;
    while (throng_name_char(text[length]) && !throng_blank_bytes(text + length) &&
           (size = throng_utf8_read(text + length, SIZE_MAX, &code)))
        length += size;
    return length;
}

throng_status_t throng_name_check(const char *what, const char *name, throng_error_t *err) {
    const size_t length = throng_name_bytes(name);
    if (length > THRONG_NAME_MAX)
        return throng_fail(err, THRONG_E_INPUT,
                           "the %s name '%.40s...' is too long; use at most %d bytes", what, name,
                           THRONG_NAME_MAX);
    if (throng_blank_bytes(name + length) > 1)
        return throng_fail(
            err, THRONG_E_INPUT,
            "the %s name '%.200s' holds a no-break or invisible space; type it again", what, name);
    if (length == 0 || name[length] || is_digit(name[0]))
        return throng_fail(
            err, THRONG_E_INPUT,
            "'%.200s' cannot name a %s; use letters, digits and '_', and start with a letter", name,
            what);
    return THRONG_OK;
}

throng_status_t throng_dotted_name_check(const char *what, const char *name, uint32_t parts_max,
                                         throng_error_t *err) {
    const char *dot;
    for (; parts_max > 1 && (dot = strchr(name, '.')); parts_max--, name = dot + 1) {
        char part[THRONG_NAME_MAX + 2];
        snprintf(part, sizeof part, "%.*s", (int)(dot - name), name);
        THRONG_TRY(throng_name_check(what, part, err));
    }
    return throng_name_check(what, name, err);
}

static uint32_t next_lower(throng_letters_t *letters) {
    return throng_letter_lower(throng_letters_next(letters));
}

bool throng_name_same(const char *a, const char *b) {
    if (!((*a | *b) & 0x80) && (*a | 0x20) != (*b | 0x20)) return false; /* the quick, usual case */
    throng_letters_t first = {.at = a}, second = {.at = b};
    for (uint32_t letter; (letter = next_lower(&first)) == next_lower(&second);)
        if (!letter) return true;
    return false;
}

size_t throng_names_count(const char *const *names) {
    size_t count = 0;
    while (names && names[count]) count++;
    return count;
}

bool throng_names_have(const char *const *names, const char *name) {
    for (; names && *names; names++)
        if (strcmp(*names, name) == 0) return true;
    return false;
}

typedef struct throng_map_entry {
    const char *name;
    void *value;
} entry_t;

/* The entry that holds `name`, or the empty one where it would go. */
static entry_t *probe(const throng_map_t *map, const char *name) {
    uint32_t hash = 2166136261U; /* FNV-1a */
    for (const char *c = name; *c; c++) hash = (hash ^ (unsigned char)*c) * 16777619U;
    for (;; hash++) {
        entry_t *entry = &map->entries[hash & (map->capacity - 1)];
        if (!entry->name || strcmp(entry->name, name) == 0) return entry;
    }
}

void *throng_map_find(const throng_map_t *map, const char *name) {
    return map->capacity ? probe(map, name)->value : NULL;
}

static bool map_grow(throng_map_t *map) {
    throng_map_t grown = {.count = map->count, .capacity = map->capacity ? map->capacity * 2 : 16};
    grown.entries = calloc(grown.capacity, sizeof *grown.entries);
    if (!grown.entries) return false;
    for (uint32_t i = 0; i < map->capacity; i++)
        if (map->entries[i].name) *probe(&grown, map->entries[i].name) = map->entries[i];
    free(map->entries);
    *map = grown;
    return true;
}

bool throng_map_put(throng_map_t *map, const char *name, void *value) {
    const bool known = map->capacity && probe(map, name)->name;
    if (!known && map->count >= map->capacity / 2 && !map_grow(map)) return false;
    entry_t *entry = probe(map, name);
    map->count += !entry->name;
    *entry = (entry_t){name, value};
    return true;
}

void throng_map_remove(throng_map_t *map, const char *name) {
    entry_t *entry = map->capacity ? probe(map, name) : NULL;
    if (!entry || !entry->name) return;
    *entry = (entry_t){0};
    map->count--;
    /* Those that follow may have been pushed past it, so each is placed again. */
    for (size_t at = (size_t)(entry - map->entries);
         map->entries[at = (at + 1) & (map->capacity - 1)].name;) {
        const entry_t moved = map->entries[at];
        map->entries[at] = (entry_t){0};
        *probe(map, moved.name) = moved;
    }
}

const char *throng_map_intern(throng_map_t *map, throng_arena_t *arena, const char *name) {
    char *copy = name ? throng_map_find(map, name) : NULL;
    if (copy || !name) return copy;
    copy = throng_arena_string(arena, name);
    return copy && throng_map_put(map, copy, copy) ? copy : NULL;
}

void throng_map_fini(throng_map_t *map) {
    free(map->entries);
    *map = (throng_map_t){0};
}

enum { COMPARED_MAX = 2 * THRONG_NAME_MAX + 1 };

static size_t least(size_t a, size_t b) { return a < b ? a : b; }

/* Gives how many there are, or more than COMPARED_MAX. */
static size_t list_letters(const char *name, uint32_t out[COMPARED_MAX + 1]) {
    throng_letters_t letters = {.at = name};
    size_t count = 0;
    while (count <= COMPARED_MAX && (out[count] = next_lower(&letters))) count++;
    return count;
}

/* Insertions, deletions, changes and swaps of neighbours. SIZE_MAX if they are too many for a slip.
 */
static size_t edit_distance(const char *one, const char *other) {
    uint32_t a[COMPARED_MAX + 1], b[COMPARED_MAX + 1];
    const size_t rows = list_letters(one, a), columns = list_letters(other, b),
                 longer = rows > columns ? rows : columns, most = least(longer / 3, 3);
    if (longer > COMPARED_MAX || longer - least(rows, columns) > most) return SIZE_MAX;
    size_t table[3][COMPARED_MAX + 1];
    for (size_t j = 0; j <= columns; j++) table[0][j] = j;
    for (size_t i = 1; i <= rows; i++) {
        size_t *row = table[i % 3];
        const size_t *above = table[(i - 1) % 3];
        row[0] = i;
        for (size_t j = 1; j <= columns; j++) {
            row[j] = least(least(above[j], row[j - 1]) + 1, above[j - 1] + (a[i - 1] != b[j - 1]));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                row[j] = least(row[j], table[(i - 2) % 3][j - 2] + 1);
        }
    }
    return table[rows % 3][columns] <= most ? table[rows % 3][columns] : SIZE_MAX;
}

void throng_hint_offer(throng_hint_t *hint, const char *name) {
    if (!*name) return; /* of something that has been withdrawn */
    const size_t distance = edit_distance(hint->wrong, name);
    if (distance != SIZE_MAX && (!hint->nearest || distance < hint->distance)) {
        hint->nearest = name;
        hint->distance = distance;
    }

    const size_t used = strlen(hint->text), room = sizeof hint->text - used;
    if (used && hint->text[used - 1] == '.') return;
    if (strlen(name) + sizeof "choose from , ..." <= room)
        snprintf(hint->text + used, room, "%s%s", used ? ", " : "choose from ", name);
    else if (used)
        snprintf(hint->text + used, room, ", ...");
}

void throng_hint_offer_all(throng_hint_t *hint, const throng_map_t *map) {
    for (uint32_t i = 0; i < map->capacity; i++)
        if (map->entries[i].value) throng_hint_offer(hint, map->entries[i].name);
}

const char *throng_hint_remark(const throng_hint_t *hint) {
    const bool alike =
        hint->nearest && throng_name_same(hint->wrong, hint->nearest) &&
        throng_has_loose_accent(hint->wrong) != throng_has_loose_accent(hint->nearest);
    return alike ? " One of the two has an accent as a character of its own." : "";
}

const char *throng_hint_text(throng_hint_t *hint, const char *remedy) {
    if (hint->nearest)
        snprintf(hint->text, sizeof hint->text, "did you mean '%s'?%s", hint->nearest,
                 throng_hint_remark(hint));
    return hint->text[0] ? hint->text : remedy;
}
