/* The instructions through which a script deals with its system: globals, views, commands, events
 * and states. They are all that it has of the world outside. */
#include "frame.h"

#include <inttypes.h>
#include <stdlib.h>
#include <throng/sdk/commands.h>
#include <throng/sdk/names.h>

/* Estimates of the memory that commands take on their way. An event is copied several times. */
enum { COMMAND_BYTES = 80, EVENT_BYTES = 224, EVENT_COPIES = 4, SPAWN_COPIES = 2 };

static throng_actor_t actor_of(const frame_t *frame, size_t lane) {
    return (throng_actor_t){frame->call, frame->batch, frame->first + (uint32_t)lane};
}

OP(dt) {
    EACH_LANE(i) TO->reals[i] = frame->call->dt;
}

/* In these two, `index` counts among the system's globals. */

OP(set_global) {
    EACH_LANE(i) frame->call->globals[in->index] = lane_value(A, in->type, i);
}

/* The total is exact, so whole numbers may be added up here first. */
OP(accumulate) {
    const block_t *terms = A;
    int64_t total = 0, larger;
    EACH_LANE(i) {
        if (in->type == THRONG_I64 && !__builtin_add_overflow(total, terms->integers[i], &larger))
            total = larger;
        else
            throng_accumulate(actor_of(frame, i), in->index, lane_value(terms, in->type, i));
    }
    if (total) throng_accumulate(actor_of(frame, 0), in->index, throng_integer(total));
}

/* Gives the rows, in view `index`, of the entities in A. B becomes those that are there. */
OP(find) {
    const throng_near_t *near = frame->call->near[in->index];
    block_t *rows = TO, *found = B;
    memset(rows, 0, frame->padded * sizeof *rows->integers);
    memset(found->bits, 0, sizeof found->bits);
    EACH_LANE(i) {
        const throng_entity_t id = (throng_entity_t)A->integers[i];
        const uint32_t row = id && near->count ? near->find(near, id) : THRONG_NO_ROW;
        if (row == THRONG_NO_ROW) continue;
        rows->integers[i] = row;
        lane_set_truth(found, i, true);
    }
}

/* Whether the rows in A, of view `index`, have its mark `number`. B says which rows are real. */
OP(marked) {
    const throng_near_t *near = frame->call->near[in->index];
    uint64_t bits[MASK_WORDS];
    memcpy(bits, B->bits, sizeof bits);
    if (near->count && !(near->common_marks >> in->number & 1))
        EACH_LANE(i)
            bits[word] &= ~((uint64_t)(~near->marks[A->integers[i]] >> in->number & 1) << i % 64);
    memcpy(TO->bits, bits, sizeof bits);
}

/* The prize of a move to A, B and C, on the grid in `detail`. */
OP(cell) {
    const throng_space_t *grid = in->detail;
    EACH_LANE(i) {
        throng_cell_t to = {(int32_t)A->integers[i], (int32_t)B->integers[i],
                            (int32_t)C->integers[i]};
        if (throng_confine_cell(grid, &to))
            TO->integers[i] = (int64_t)throng_cell_number(grid, to) + 1;
        else
            fault(frame, in, i,
                  "it moves off grid '%s'; keep it inside, or give the space periodic = true",
                  grid->name);
    }
}

/* False if the lane has faulted, or if the command is only to be counted. */
static bool afford(frame_t *frame, const instruction_t *in, size_t lane,
                   const throng_command_t *command) {
    tally_t *tally = &frame->tallies[lane];
    if (++tally->commands > frame->budget->commands) {
        frame->exhausted = true;
        fault(frame, in, lane,
              "it has issued over %" PRIu64 " commands in one run; issue fewer, or raise "
              "[service.machine] commands",
              frame->budget->commands);
        return false;
    }
    uint64_t cargo = 0;
    for (const throng_value_t *value = command->values;
         value < command->values + command->value_count; value++)
        cargo += sizeof(uint64_t) +
                 (throng_type_is_indirect(value->type) ? value->as.text.size_bytes : 0);
    if (command->kind == THRONG_COMMAND_SPAWN) tally->births++, tally->last_birth = in;
    const bool event =
        command->kind == THRONG_COMMAND_SEND || command->kind == THRONG_COMMAND_ANNOUNCE;
    spend(frame, in, lane,
          event ? EVENT_BYTES + EVENT_COPIES * cargo : COMMAND_BYTES + SPAWN_COPIES * cargo);
    return !frame->overdrawn;
}

/* The order in `detail`. A is its target and B its other, if it has those, and `to` receives the
 * handle of a spawn. */
OP(issue) {
    const order_t *order = in->detail;
    throng_value_t values[THRONG_EVENT_FIELDS_MAX];
    throng_command_t command = {sizeof command, order->kind, order->subject, order->value_count,
                                .values = values};
    EACH_LANE(i) {
        if (in->from[0] && !(command.target.bits = (uint64_t)A->integers[i])) continue;
        if (in->from[1]) command.other.bits = (uint64_t)B->integers[i];
        for (uint32_t v = 0; v < order->value_count; v++) {
            const operand_t *value = &order->values[v];
            values[v] = lane_value(frame->registers[value->reg], value->type, i);
        }
        if (order->value_count) command.value = values[0];
        TO->integers[i] = afford(frame, in, i, &command)
                              ? (int64_t)throng_issue(actor_of(frame, i), &command).bits
                              : 1; /* a handle that is never looked at */
    }
}

OP(open_inbox) {
    (void)in;
    memset(frame->inboxes, 0, frame->count * sizeof *frame->inboxes);
}

/* Puts each lane's next event in the tray in `detail`. A lane that has none leaves the mask. */
OP(receive) {
    const tray_t *tray = in->detail;
    throng_letter_t letter = throng_letters();
    EACH_LANE(i) {
        memcpy(letter.cursor, frame->inboxes[i], sizeof letter.cursor);
        if (!throng_receive(actor_of(frame, i), &letter)) {
            lane_set_truth(MASK, i, false);
            continue;
        }
        memcpy(frame->inboxes[i], letter.cursor, sizeof letter.cursor);
        frame->registers[tray->event]->integers[i] = letter.event;
        frame->registers[tray->sender]->integers[i] = (int64_t)letter.sender;
        const uint32_t count = tray->world->event(tray->world, letter.event)->field_count;
        for (uint32_t f = 0; f < count; f++) {
            const uint32_t *registers =
                letter.values[f].type == THRONG_BOOL ? tray->truths : tray->others;
            lane_put(frame, in, frame->registers[registers[f]], i, letter.values[f]);
        }
    }
}

static int compare_states(const void *a, const void *b) {
    const throng_text_t *first = *(const throng_text_t *const *)a,
                        *second = *(const throng_text_t *const *)b;
    if (first->size_bytes != second->size_bytes)
        return first->size_bytes < second->size_bytes ? -1 : 1;
    return memcmp(first->data, second->data, first->size_bytes);
}

void state_names_sort(state_names_t *states) {
    for (uint32_t i = 0; i < states->count; i++) states->sorted[i] = &states->names[i];
    qsort(states->sorted, states->count, sizeof(throng_text_t *), compare_states);
}

/* The variable's default is the state that was first when the machine was first loaded. */
uint32_t state_number(const state_names_t *states, throng_text_t name, bool entered) {
    if (!entered &&
        (!name.size_bytes || throng_text_equal(name, states->variable->initial.as.text)))
        return 0;
    const throng_text_t *wanted = &name, *const *found =
                                             bsearch(&wanted, states->sorted, states->count,
                                                     sizeof(throng_text_t *), compare_states);
    return found ? (uint32_t)(*found - states->names) : states->count;
}

static void refuse_state(frame_t *frame, const instruction_t *in, size_t lane) {
    const state_names_t *states = in->detail;
    const throng_text_t name = *A->texts[lane];
    char wrong[THRONG_NAME_MAX + 1] = {0};
    if (name.size_bytes)
        memcpy(wrong, name.data,
               name.size_bytes < THRONG_NAME_MAX ? name.size_bytes : THRONG_NAME_MAX);
    throng_hint_t hint = {.wrong = wrong};
    for (uint32_t i = 0; i < states->count; i++) throng_hint_offer(&hint, states->names[i].data);
    fault(frame, in, lane, "%s is '%s', which is none of the machine's states; %s",
          states->variable->name, wrong, throng_hint_text(&hint, ""));
}

/* From the names in A, and whether each was entered, in B. Most share their bytes with the last. */
OP(find_state) {
    const state_names_t *states = in->detail;
    const char *last = NULL;
    uint32_t number = 0;
    EACH_LANE(i) {
        const throng_text_t name = *A->texts[i];
        const bool entered = lane_truth(B, i);
        if (!last || name.data != last || !entered) number = state_number(states, name, entered);
        last = entered ? name.data : NULL;
        if (number == states->count) refuse_state(frame, in, i);
        TO->integers[i] = number;
    }
}

OP(name_state) {
    const state_names_t *states = in->detail;
    EACH_LANE(i) TO->texts[i] = &states->names[A->integers[i]];
}

OP(print) {
    EACH_LANE(i) frame->print(frame->reader, lane_id(frame, i), in->spot, *A->texts[i]);
}
