#include "header.h"

#include <stdlib.h>
#include <string.h>

typedef struct naming {
    const block_t *block;
    const throng_world_t *world;
    const throng_node_t *renamed; /* the block's `columns` */
} naming_t;

static bool in_block(const naming_t *naming, const throng_variable_info_t *variable) {
    return !naming->block->components ||
           throng_names_have(naming->block->components,
                             naming->world->component(naming->world, variable->component)->name);
}

/* Letter case is ignored only where no name matches exactly. `*rival` is a second match, if any. */
static const throng_variable_info_t *match(const naming_t *naming, const char *name,
                                           const throng_variable_info_t **rival) {
    const throng_variable_info_t *found = naming->world->find_variable(naming->world, name, NULL),
                                 *variable;
    *rival = NULL;
    for (int exact = 1; exact >= 0 && !found; exact--) {
        for (uint32_t i = 0; (variable = naming->world->variable(naming->world, i)); i++) {
            const bool by_short_name = exact ? strcmp(variable->short_name, name) == 0
                                             : throng_name_same(variable->short_name, name);
            if ((by_short_name && in_block(naming, variable)) ||
                (!exact && throng_name_same(variable->name, name)))
                *(found ? rival : &found) = variable;
        }
    }
    return found;
}

static bool is_known(void *context, const char *name) {
    const naming_t *naming = context;
    const throng_variable_info_t *rival;
    return throng_node_find(naming->renamed, name) || throng_name_same(name, "id") ||
           throng_name_same(name, "components") || match(naming, name, &rival);
}

static throng_status_t take_cell(uint32_t *taken, uint32_t cell, const char *meaning,
                                 throng_error_t *err) {
    if (*taken == NO_CELL) return *taken = cell, THRONG_OK;
    return throng_fail(err, THRONG_E_INPUT, "columns %u and %u both give %s; remove or rename one",
                       *taken + 1, cell + 1, meaning);
}

static field_t *find_field(const header_t *header, const throng_variable_info_t *variable) {
    THRONG_EACH(field, &header->fields) {
        if (field->variable == variable) return field;
    }
    return NULL;
}

static throng_status_t bind_cell(header_t *header, const naming_t *naming, const char *name,
                                 uint32_t cell, throng_error_t *err) {
    const throng_node_t *renamed = throng_node_find(naming->renamed, name);
    THRONG_TRY(throng_node_string(renamed, &name, err));
    if (throng_name_same(name, "id")) return take_cell(&header->id_cell, cell, "the id", err);
    if (throng_name_same(name, "components"))
        return take_cell(&header->components_cell, cell, "the components", err);

    const throng_variable_info_t *rival, *variable = match(naming, name, &rival);
    if (renamed && *name && !variable && !naming->world->find_variable(naming->world, name, err))
        return throng_at(renamed->place, THRONG_E_INPUT, err);
    if (!variable) return THRONG_OK;
    if (rival)
        return throng_fail(err, THRONG_E_INPUT,
                           "column '%s' could be %s or %s; write its name in full", name,
                           variable->name, rival->name);
    field_t *earlier = find_field(header, variable);
    if (earlier) return take_cell(&earlier->cell, cell, variable->name, err);
    return THRONG_PUSH(&header->fields, (field_t){variable, cell}) ? THRONG_OK
                                                                   : throng_no_memory(err);
}

/* A stray column is harmless, unless it looks like a misspelling of a variable that got none. */
static throng_status_t note_stray(header_t *header, const naming_t *naming, const char *name,
                                  throng_error_t *err) {
    throng_hint_t hint = {.wrong = name};
    const throng_variable_info_t *variable;
    for (uint32_t i = 0; (variable = naming->world->variable(naming->world, i)); i++) {
        if (!in_block(naming, variable) || find_field(header, variable)) continue;
        throng_hint_offer(&hint, variable->short_name);
        throng_hint_offer(&hint, variable->name);
    }
    if (hint.nearest)
        return throng_fail(err, THRONG_E_INPUT,
                           "unknown column '%.200s'; %s To skip it, add columns = { \"%.200s\" = "
                           "\"\" } to the block",
                           name, throng_hint_text(&hint, ""), name);
    const char *copy = throng_arena_string(&naming->block->model->arena, name);
    return copy && THRONG_PUSH(&header->strays, copy) ? THRONG_OK : throng_no_memory(err);
}

static throng_status_t check_renamed(const naming_t *naming, const throng_csv_t *csv,
                                     throng_error_t *err) {
    for (uint32_t i = 0; i < throng_node_count(naming->renamed); i++) {
        const throng_node_t *item = naming->renamed->items[i];
        throng_hint_t hint = {.wrong = item->key};
        THRONG_EACH(cell, &csv->cells) throng_hint_offer(&hint, cell->text);
        if (!hint.nearest || hint.distance)
            return throng_refuse(err, item->place, "'%s' has no column '%.200s'; %s",
                                 csv->place.file, item->key, throng_hint_text(&hint, ""));
    }
    return THRONG_OK;
}

static throng_status_t bind(header_t *header, naming_t *naming, const throng_csv_t *csv,
                            throng_error_t *err) {
    THRONG_TRY(check_renamed(naming, csv, err));
    for (uint32_t i = 0; i < csv->cells.count; i++)
        THRONG_TRY(bind_cell(header, naming, csv->cells.items[i].text, i, err));
    THRONG_EACH(cell, &csv->cells) {
        if (cell->size_bytes && !is_known(naming, cell->text))
            THRONG_TRY(note_stray(header, naming, cell->text, err));
    }
    if (header->components_cell != NO_CELL) return THRONG_OK;
    if (!naming->block->components)
        return throng_refuse(err, naming->block->node->place,
                             "neither the block nor its file says what to spawn; add prefab = "
                             "\"NAME\" or components = [...]");
    THRONG_EACH(field, &header->fields) {
        if (!in_block(naming, field->variable))
            return throng_fail(err, THRONG_E_INPUT,
                               "these entities have no %s; add its component to the spawn block",
                               field->variable->name);
    }

    return THRONG_OK;
}

throng_status_t header_read(header_t *header, const block_t *block, throng_csv_t *csv,
                            const char *path, throng_error_t *err) {
    *header = (header_t){.id_cell = NO_CELL, .components_cell = NO_CELL};
    naming_t naming = {block, block->model->world, throng_node_find(block->node, "columns")};
    const throng_node_t *decimal = throng_node_find(block->node, "decimal");
    uint32_t mark = 0;
    THRONG_TRY(throng_node_expect(naming.renamed, THRONG_NODE_TABLE, err));
    THRONG_TRY(throng_node_choice(decimal, THRONG_NAMES(".", ","), "decimal mark", &mark, err));
    THRONG_TRY(throng_csv_init(csv, path, is_known, &naming, err));
    header->place = csv->place;
    if (decimal) csv->decimal = ".,"[mark];
    if (csv->cells.count) return throng_at(csv->place, bind(header, &naming, csv, err), err);
    const throng_place_t top = {path, 1};
    return throng_refuse(
        err, top,
        "no line names a variable of these entities; start the file with a header such as "
        "position.x,position.y, or map its names with 'columns'");
}

static bool is_set(const block_t *block, const throng_variable_info_t *variable) {
    for (const throng_access_t *column = block->columns; column->variable; column++)
        if (column->flags & THRONG_WRITE && strcmp(column->variable, variable->name) == 0)
            return true;
    return false;
}

void header_warn(const header_t *header, const block_t *block) {
    const throng_host_t *host = block->model->host;
    const naming_t naming = {.block = block, .world = host->world};
    THRONG_EACH(name, &header->strays) {
        throng_warn(
            host, header->place,
            "column '%.200s' matches no variable and is skipped; to read it, map it with 'columns'",
            *name);
    }
    if (header->components_cell != NO_CELL) return;
    const throng_variable_info_t *variable;
    for (uint32_t i = 0; (variable = host->world->variable(host->world, i)); i++)
        if (in_block(&naming, variable) && !variable->has_default && !is_set(block, variable) &&
            !find_field(header, variable))
            throng_warn(host, header->place,
                        "no column gives %s, so it starts as zero or empty; add one, map one with "
                        "'columns', or give it a default",
                        variable->name);
}

void header_fini(header_t *header) {
    free(header->fields.items);
    free(header->strays.items);
}
