/* Where each entity is, by id.
 *
 * Ids are grouped in small pages, found through a hash table. A page goes when its last entity
 * does, so memory follows the living, however far ids have counted. Creating and arranging only
 * mark rows as unlisted, and the next look-up lists them: a world that never asks by id pays
 * nothing. */
#include "columnar.h"

#include <stdlib.h>
#include <throng/sdk/random.h>

enum { PAGE_IDS = 64 };

typedef struct page {
    uint64_t number;
    uint32_t living;
    struct {
        uint32_t table, row; /* tables count from 1, and 0 is nobody */
    } at[PAGE_IDS];
} page_t;

static size_t home(const directory_t *directory, uint64_t number) {
    return (size_t)(number * THRONG_GOLDEN >> 32) & (directory->capacity - 1);
}

/* The bucket that holds a page, or the empty one where it would go. */
static page_t **probe(const directory_t *directory, uint64_t number) {
    size_t at = home(directory, number);
    while (directory->pages[at] && directory->pages[at]->number != number)
        at = (at + 1) & (directory->capacity - 1);
    return &directory->pages[at];
}

static bool grow(directory_t *directory) {
    directory_t grown = *directory;
    grown.capacity = directory->capacity ? directory->capacity * 2 : 16;
    grown.pages = calloc(grown.capacity, sizeof(page_t *));
    if (!grown.pages) return false;
    for (size_t i = 0; i < directory->capacity; i++)
        if (directory->pages[i]) *probe(&grown, directory->pages[i]->number) = directory->pages[i];
    free(directory->pages);
    *directory = grown;
    return true;
}

static page_t *page_for(directory_t *directory, uint64_t number) {
    if (directory->count >= directory->capacity / 2 && !grow(directory)) return NULL;
    page_t **bucket = probe(directory, number);
    if (*bucket) return *bucket;
    *bucket = calloc(1, sizeof **bucket);
    if (!*bucket) return NULL;
    (*bucket)->number = number;
    directory->count++;
    return *bucket;
}

static bool list_rows(directory_t *directory, table_t *table) {
    for (page_t *page = NULL; table->listed < table->count; table->listed++) {
        const throng_entity_t id = table->ids[table->listed];
        if (!page || page->number != id / PAGE_IDS) page = page_for(directory, id / PAGE_IDS);
        if (!page) return false;
        page->living += !page->at[id % PAGE_IDS].table;
        page->at[id % PAGE_IDS].table = table->index + 1;
        page->at[id % PAGE_IDS].row = table->listed;
    }
    return true;
}

void directory_defer(directory_t *directory, table_t *table) {
    if (table->behind) return;
    table->behind = true;
    table->next_behind = directory->behind;
    directory->behind = table;
}

throng_status_t directory_find(store_t *store, throng_entity_t id, row_t *out,
                               throng_error_t *err) {
    directory_t *directory = &store->directory;
    for (table_t *table; (table = directory->behind); directory->behind = table->next_behind) {
        if (!list_rows(directory, table)) return throng_no_memory(err);
        table->behind = false;
    }

    const page_t *page = directory->count ? *probe(directory, id / PAGE_IDS) : NULL;
    if (!page || !page->at[id % PAGE_IDS].table) return THRONG_ABSENT;
    *out = (row_t){store->tables.items[page->at[id % PAGE_IDS].table - 1],
                   page->at[id % PAGE_IDS].row};
    return THRONG_OK;
}

void directory_move(directory_t *directory, throng_entity_t id, row_t to) {
    page_t *page = *probe(directory, id / PAGE_IDS);
    page->at[id % PAGE_IDS].table = to.table->index + 1;
    page->at[id % PAGE_IDS].row = to.row;
}

void directory_remove(directory_t *directory, throng_entity_t id) {
    page_t **bucket = probe(directory, id / PAGE_IDS);
    (*bucket)->at[id % PAGE_IDS].table = 0;
    if (--(*bucket)->living) return;
    free(*bucket);
    *bucket = NULL;
    directory->count--;
    /* The pages that follow may have been pushed past this bucket, so each is placed again. */
    for (size_t at = (size_t)(bucket - directory->pages);
         directory->pages[at = (at + 1) & (directory->capacity - 1)];) {
        page_t *page = directory->pages[at];
        directory->pages[at] = NULL;
        *probe(directory, page->number) = page;
    }
}

void directory_fini(directory_t *directory) {
    for (size_t i = 0; i < directory->capacity; i++) free(directory->pages[i]);
    free(directory->pages);
}
