#include "schedule/outbox.h"

#include "bulk.h"
#include "world/contests.h"

#include <stdlib.h>
#include <string.h>

/* A handle is this bit, which no id has, and then: the run, the slot, and the spawn's number there.
 */
#define PROVISIONAL (UINT64_C(1) << 63)
enum { RUN_SHIFT = 44, RUN_MASK = (1 << 19) - 1, SLOT_SHIFT = 32, SLOT_MASK = (1 << 12) - 1 };
enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS };

typedef struct record {
    throng_entity_t issuer;
    uint64_t target; /* of a spawn, its own handle */
    union {
        int64_t bits; /* of a number, or of the target to point at */
        const throng_text_t *text;
    } value;
    uint32_t subject;
    uint16_t kind, type;
} record_t;

/* Both of these keep their memory from one tick to the next. */
typedef struct records {
    record_t *items;
    size_t count, capacity;
} records_t;

typedef struct tray {
    records_t records, spare;
    THRONG_LIST(throng_entity_t) spawns; /* the issuer of each; from the sync on, its id */
    throng_arena_t texts;
} tray_t;

bool outbox_init(outbox_t *outbox, world_t *world) {
    *outbox = (outbox_t){.world = world, .trays = calloc(world->threads, sizeof(tray_t *))};
    return outbox->trays != NULL;
}

void outbox_fini(outbox_t *outbox) {
    for (uint32_t slot = 0; outbox->trays && slot < outbox->world->threads; slot++) {
        tray_t *tray = outbox->trays[slot];
        if (!tray) continue;
        bulk_resize(outbox->world->bulk, tray->records.items, 0);
        bulk_resize(outbox->world->bulk, tray->spare.items, 0);
        free(tray->spawns.items);
        throng_arena_fini(&tray->texts);
        free(tray);
    }
    free(outbox->trays);
}

static throng_status_t reserve(const outbox_t *outbox, records_t *records, size_t wanted,
                               throng_error_t *err) {
    if (wanted <= records->capacity) return THRONG_OK;
    const size_t capacity = wanted + wanted / 2 + 64;
    record_t *items = bulk_resize(outbox->world->bulk, records->items, capacity * sizeof *items);
    if (!items)
        return throng_fail(
            err, THRONG_E_MEMORY,
            "there is no memory for its commands; issue fewer, or see [host] memory_mib");
    records->items = items;
    records->capacity = capacity;
    return THRONG_OK;
}

static uint64_t handle_for(const outbox_t *outbox, uint32_t slot, uint32_t number) {
    return PROVISIONAL | (uint64_t)(outbox->run & RUN_MASK) << RUN_SHIFT |
           (uint64_t)slot << SLOT_SHIFT | number;
}

static throng_status_t check_target(const outbox_t *outbox, uint32_t slot, throng_entity_t issuer,
                                    uint64_t target, throng_error_t *err) {
    const tray_t *tray = outbox->trays[slot];
    const uint32_t number = (uint32_t)target;
    if (!(target & PROVISIONAL) ||
        (target == handle_for(outbox, slot, number) && number < tray->spawns.count &&
         tray->spawns.items[number] == issuer))
        return THRONG_OK;
    return throng_fail(err, THRONG_E_RUN,
                       "it used a handle from another entity's spawn, or from an earlier run; keep "
                       "the new id with throng_point");
}

static throng_status_t keep_text(tray_t *tray, throng_text_t text, record_t *record,
                                 throng_error_t *err) {
    throng_text_t *copy = THRONG_NEW(&tray->texts, throng_text_t, 1);
    text.data = throng_arena_copy(&tray->texts, text.data, text.size_bytes);
    if (!copy || !text.data) return throng_no_memory(err);
    *copy = text;
    record->value.text = copy;
    return THRONG_OK;
}

throng_status_t outbox_post(outbox_t *outbox, uint32_t slot, throng_entity_t issuer,
                            const throng_command_t *command, throng_target_t *spawned,
                            throng_error_t *err) {
    if (!outbox->trays[slot]) outbox->trays[slot] = calloc(1, sizeof(tray_t));
    tray_t *tray = outbox->trays[slot];
    if (!tray) return throng_no_memory(err);
    change_t change = {.kind = command->kind, .subject = command->subject};
    if (!contests_know(outbox->world, command->kind))
        THRONG_TRY(change_init(&change, &outbox->world->schema, command, err));
    record_t record = {issuer,         command->target.bits,  {change.value.as.integer},
                       change.subject, (uint16_t)change.kind, (uint16_t)change.value.type};

    if (change.kind == THRONG_COMMAND_SPAWN) {
        record.target = spawned->bits = handle_for(outbox, slot, tray->spawns.count);
        if (!THRONG_PUSH(&tray->spawns, issuer)) return throng_no_memory(err);
    }
    if (record.target == THRONG_NONE) return THRONG_OK;
    THRONG_TRY(check_target(outbox, slot, issuer, record.target, err));
    if (change.kind == THRONG_COMMAND_POINT) {
        THRONG_TRY(check_target(outbox, slot, issuer, command->other.bits, err));
        record.value.bits = (int64_t)command->other.bits;
    }
    if (change.value.type == THRONG_STR)
        THRONG_TRY(keep_text(tray, change.value.as.text, &record, err));
    THRONG_TRY(reserve(outbox, &tray->records, tray->records.count + 1, err));
    tray->records.items[tray->records.count++] = record;
    return THRONG_OK;
}

/* Moves every record into the first tray that exists, and gives that; null if none does. */
static throng_status_t collect(const outbox_t *outbox, tray_t **first, throng_error_t *err) {
    for (uint32_t slot = 0; slot < outbox->world->threads; slot++) {
        tray_t *tray = outbox->trays[slot];
        if (!*first) *first = tray;
        if (!tray || tray == *first || !tray->records.count) continue;
        records_t *all = &(*first)->records;
        THRONG_TRY(reserve(outbox, all, all->count + tray->records.count, err));
        memcpy(all->items + all->count, tray->records.items,
               tray->records.count * sizeof *all->items);
        all->count += tray->records.count;
    }
    return THRONG_OK;
}

static void sort_by_digit(const records_t *from, records_t *to, uint64_t lowest, uint32_t shift) {
    size_t places[DIGITS + 1] = {0};
    for (size_t i = 0; i < from->count; i++)
        places[((from->items[i].issuer - lowest) >> shift) % DIGITS + 1]++;
    for (size_t digit = 1; digit < DIGITS; digit++) places[digit] += places[digit - 1];
    for (size_t i = 0; i < from->count; i++)
        to->items[places[((from->items[i].issuer - lowest) >> shift) % DIGITS]++] = from->items[i];
    to->count = from->count;
}

/* One issuer's records all came from one tray, so a stable sort keeps them in the order of issue.
 */
static throng_status_t sort_by_issuer(const outbox_t *outbox, tray_t *tray, throng_error_t *err) {
    uint64_t lowest = UINT64_MAX, highest = 0;
    bool sorted = true;
    for (size_t i = 0; i < tray->records.count; i++) {
        const throng_entity_t issuer = tray->records.items[i].issuer;
        sorted = sorted && issuer >= highest;
        if (issuer < lowest) lowest = issuer;
        if (issuer > highest) highest = issuer;
    }
    if (sorted) return THRONG_OK;
    THRONG_TRY(reserve(outbox, &tray->spare, tray->records.count, err));
    for (uint32_t shift = 0; shift < 64 && (highest - lowest) >> shift; shift += DIGIT_BITS) {
        const records_t from = tray->records;
        sort_by_digit(&from, &tray->spare, lowest, shift);
        tray->records = tray->spare;
        tray->spare = from;
    }
    return THRONG_OK;
}

static throng_entity_t *spawn_of(const outbox_t *outbox, uint64_t handle) {
    return &outbox->trays[handle >> SLOT_SHIFT & SLOT_MASK]->spawns.items[(uint32_t)handle];
}

static throng_entity_t resolve(const outbox_t *outbox, uint64_t target) {
    return target & PROVISIONAL ? *spawn_of(outbox, target) : target;
}

typedef THRONG_LIST(throng_entity_t) brood_t;

/* Ids go in canonical order. Creating the entities ahead of the other commands, a prefab at a time,
 * makes no difference that a system could see: only a handle can name one of them. */
static throng_status_t spawn_all(const outbox_t *outbox, const records_t *records, brood_t *broods,
                                 throng_error_t *err) {
    world_t *world = outbox->world;
    for (const record_t *record = records->items; record < records->items + records->count;
         record++) {
        if (record->kind != THRONG_COMMAND_SPAWN) continue;
        THRONG_TRY(world_take_ids(world, 1, err));
        *spawn_of(outbox, record->target) = world->last_id;
        if (!THRONG_PUSH(&broods[record->subject], world->last_id)) return throng_no_memory(err);
    }
    for (uint32_t prefab = 0; prefab < world->schema.prefabs.count; prefab++) {
        const throng_spawn_t spawn = {sizeof spawn, broods[prefab].count,
                                      world->schema.prefabs.items[prefab]->components,
                                      .ids = broods[prefab].items};
        if (spawn.count) THRONG_TRY(world_create(world, &spawn, err));
    }
    return THRONG_OK;
}

static throng_status_t spawn_by_prefab(const outbox_t *outbox, const records_t *records,
                                       throng_error_t *err) {
    const uint32_t prefabs = outbox->world->schema.prefabs.count;
    brood_t *broods = calloc(prefabs + 1, sizeof *broods);
    if (!broods) return throng_no_memory(err);
    const throng_status_t status = spawn_all(outbox, records, broods, err);
    for (uint32_t prefab = 0; prefab < prefabs; prefab++) free(broods[prefab].items);
    free(broods);
    return status;
}

static throng_status_t apply(const outbox_t *outbox, const record_t *record, uint32_t system,
                             throng_entity_t last_known, throng_error_t *err) {
    world_t *world = outbox->world;
    const throng_entity_t target = resolve(outbox, record->target);
    if (record->kind == THRONG_COMMAND_SPAWN) return THRONG_OK;
    if (record->kind >= FIRST_CONTEST)
        return contests_bid(
            world, record->kind,
            (throng_bid_t){target, .bidder = record->issuer, record->subject, system}, err);
    if (target == record->target && target > last_known) { /* a guess at a new id */
        world->clock.dropped_commands++;
        return THRONG_OK;
    }
    change_t change = {
        record->kind, record->subject, target, {record->type, .as.integer = record->value.bits}};
    if (record->type == THRONG_STR) change.value.as.text = *record->value.text;
    if (record->kind == THRONG_COMMAND_POINT)
        change.value.as.integer = (int64_t)resolve(outbox, (uint64_t)record->value.bits);
    return change_apply(world, &change, err);
}

static throng_status_t apply_all(const outbox_t *outbox, const records_t *records, uint32_t system,
                                 throng_error_t *err) {
    const throng_entity_t last_known = outbox->world->last_id;
    THRONG_TRY(spawn_by_prefab(outbox, records, err));
    for (const record_t *record = records->items; record < records->items + records->count;
         record++) {
        const throng_status_t status = apply(outbox, record, system, last_known, err);
        if (status != THRONG_OK) return err->entity = record->issuer, status;
    }
    return THRONG_OK;
}

throng_status_t outbox_deliver(outbox_t *outbox, uint32_t system, throng_error_t *err) {
    tray_t *all = NULL;
    THRONG_TRY(collect(outbox, &all, err));
    if (all && all->records.count) {
        THRONG_TRY(sort_by_issuer(outbox, all, err));
        THRONG_TRY(apply_all(outbox, &all->records, system, err));
    }
    for (uint32_t slot = 0; slot < outbox->world->threads; slot++) {
        tray_t *tray = outbox->trays[slot];
        if (!tray) continue;
        tray->records.count = tray->spawns.count = 0;
        throng_arena_fini(&tray->texts);
    }
    outbox->run++;
    return THRONG_OK;
}
