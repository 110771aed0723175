#include "world/contests.h"
#include "world/change.h"

#include <stdlib.h>
#include <throng/sdk/random.h>

enum { CONTESTS_MAX = 4096 };

static const char TWO_BIDS[] = "it made two claims or moves at once; make one, and the next in a "
                               "system that is declared `after` this one";

throng_status_t contests_add(world_t *world, const void *owner, const throng_contest_t *declared,
                             uint32_t *kind, throng_error_t *err) {
    if (!THRONG_HAS(throng_contest_t, declared, settle))
        return throng_fail(err, THRONG_E_INPUT, "a contest has no function; set `settle`");
    if (world->contests.count == CONTESTS_MAX)
        return throng_fail(err, THRONG_E_INPUT, "a world has at most %d contests; merge some",
                           CONTESTS_MAX);
    contest_t contest = {.owner = owner};
    THRONG_COPY_TAGGED(&contest.declared, declared);
    *kind = FIRST_CONTEST + world->contests.count;
    return THRONG_PUSH(&world->contests, contest) ? THRONG_OK : throng_no_memory(err);
}

bool contests_know(const world_t *world, uint32_t kind) {
    return kind >= FIRST_CONTEST && kind - FIRST_CONTEST < world->contests.count &&
           world->contests.items[kind - FIRST_CONTEST].owner;
}

throng_status_t contests_bid(world_t *world, uint32_t kind, throng_bid_t bid, throng_error_t *err) {
    contest_t *contest = &world->contests.items[kind - FIRST_CONTEST];
    const throng_bid_t *last =
        contest->bids.count ? &contest->bids.items[contest->bids.count - 1] : NULL;
    if (last && last->bidder == bid.bidder && last->system == bid.system)
        return throng_fail(err, THRONG_E_RUN, "%s", TWO_BIDS);
    return THRONG_PUSH(&contest->bids, bid) ? THRONG_OK : throng_no_memory(err);
}

typedef struct settlement {
    throng_settlement_t table;
    world_t *world;
} settlement_t;

static world_t *world_of(const throng_settlement_t *table) {
    return THRONG_OWNER(const settlement_t, table, table)->world;
}

static throng_status_t find(const throng_settlement_t *table, throng_entity_t entity,
                            throng_component_t component, throng_error_t *err) {
    const world_t *world = world_of(table);
    const throng_component_t *components;
    uint32_t count;
    THRONG_TRY(world->storage->components(world->storage_self, entity, &components, &count, err));
    return component == THRONG_NO_COMPONENT || throng_sorted_has(components, count, component)
               ? THRONG_OK
               : THRONG_ABSENT;
}

static throng_status_t award(const throng_settlement_t *table, const throng_bid_t *bid,
                             throng_variable_t variable, throng_value_t value,
                             throng_error_t *err) {
    world_t *world = world_of(table);
    const throng_command_t command = {sizeof command, THRONG_COMMAND_SET, variable, .value = value};
    change_t change;
    throng_status_t status = change_init(&change, &world->schema, &command, err);
    change.target = bid->bidder;
    if (status == THRONG_OK) status = change_apply(world, &change, err);
    if (status != THRONG_OK) err->entity = bid->bidder;
    return status;
}

/* For one prize, two bidders never have the same rank: the hash permutes ids. */
static int by_prize_and_rank(const void *a, const void *b) {
    const throng_bid_t *first = a, *second = b;
    if (first->prize != second->prize) return first->prize < second->prize ? -1 : 1;
    if (first->rank != second->rank) return first->rank < second->rank ? -1 : 1;
    return (first->system > second->system) - (first->system < second->system);
}

static int by_bidder(const void *a, const void *b) {
    const throng_bid_t *first = a, *second = b;
    if (first->bidder != second->bidder) return first->bidder < second->bidder ? -1 : 1;
    if (first->subject != second->subject) return first->subject < second->subject ? -1 : 1;
    return (first->system > second->system) - (first->system < second->system);
}

/* Two systems that share a sync could make one entity's second outcome overwrite its first. */
static throng_status_t check_outcomes(contest_t *contest, throng_error_t *err) {
    throng_bid_t *bids = contest->bids.items;
    const uint32_t count = contest->bids.count;
    if (bids[0].system == bids[count - 1].system) return THRONG_OK;
    qsort(bids, count, sizeof *bids, by_bidder);
    for (uint32_t i = 1; i < count; i++)
        if (bids[i].bidder == bids[i - 1].bidder && bids[i].subject == bids[i - 1].subject)
            return throng_fail_entity(err, bids[i].bidder, "%s", TWO_BIDS);
    return THRONG_OK;
}

static throng_status_t settle(world_t *world, contest_t *contest, uint64_t key,
                              throng_error_t *err) {
    settlement_t settlement = {{sizeof settlement.table, 0, contest->bids.items, find, award},
                               world};
    THRONG_EACH(bid, &contest->bids) {
        const throng_status_t status =
            find(&settlement.table, bid->bidder, THRONG_NO_COMPONENT, err);
        if (status == THRONG_ABSENT) continue;
        THRONG_TRY(status);
        bid->rank = throng_key_with(throng_key_with(key, bid->prize), bid->bidder);
        contest->bids.items[settlement.table.count++] = *bid;
    }
    contest->bids.count = (uint32_t)settlement.table.count;
    if (contest->bids.count == 0) return THRONG_OK;
    THRONG_TRY(check_outcomes(contest, err));
    qsort(contest->bids.items, contest->bids.count, sizeof *contest->bids.items, by_prize_and_rank);
    return contest->declared.settle(contest->declared.context, &settlement.table, err);
}

throng_status_t contests_settle(world_t *world, uint32_t *culprit, throng_error_t *err) {
    if (world->contests.count == 0) return THRONG_OK;
    const uint64_t key = throng_key_with(
        throng_key_with(throng_key(world->clock.seed, "contest", ""), world->clock.tick),
        world->syncs++);
    THRONG_EACH(contest, &world->contests) {
        const throng_status_t status = settle(world, contest, key, err);
        for (uint32_t i = contest->bids.count; status != THRONG_OK && i-- > 0;)
            if (contest->bids.items[i].bidder == err->entity)
                *culprit = contest->bids.items[i].system;
        contest->bids.count = 0;
        THRONG_TRY(status);
    }
    return THRONG_OK;
}
