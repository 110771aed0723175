/* The compiler checks the types of a tree, and turns it into instructions.
 *
 * Registers form a stack: an expression leaves its value in the register that was on top when it
 * began, and frees those above. */
#ifndef EXPRESSIONS_SCOPE_H
#define EXPRESSIONS_SCOPE_H

#include "program.h"

typedef struct operand {
    uint32_t reg;
    throng_type_t type;
} operand_t;

typedef struct local {
    const char *name;
    operand_t value;
} local_t;

/* What names mean while one piece of code is compiled. */
typedef struct scope {
    throng_program_t *program;
    const throng_world_t *world;
    code_t *code;
    uint32_t top, mask;
    bool has_entity, may_draw;
    const throng_setter_t *setter; /* null but in the outermost code of one */
    local_t *locals;
    uint32_t local_count;
    throng_error_t *err;
} scope_t;

/* compile.c */
scope_t scope_of(throng_program_t *program, code_t *code, throng_error_t *err);
/* Emits an instruction whose result goes to a new register. */
throng_status_t push(scope_t *scope, const tree_t *tree, instruction_t instruction,
                     throng_type_t type, operand_t *out);
/* The same, after freeing the registers from that of `first` up. */
throng_status_t replace(scope_t *scope, const tree_t *tree, instruction_t instruction,
                        throng_type_t type, operand_t *first);
throng_status_t push_value(scope_t *scope, const tree_t *tree, const throng_value_t *value,
                           operand_t *out);
throng_status_t make_real(scope_t *scope, const tree_t *tree, operand_t *operand);
/* Compiles something that can be converted to `type`. */
throng_status_t compile_as(scope_t *scope, const tree_t *tree, throng_type_t type, operand_t *out);

/* names.c */
throng_status_t compile_name(scope_t *scope, const tree_t *tree, operand_t *out);
throng_status_t need_entity(const scope_t *scope, const tree_t *tree);
/* Gives the index of a variable's column. A setter's are optional, as its rows may differ. */
throng_status_t use_column(scope_t *scope, const throng_variable_info_t *variable, uint32_t flags,
                           uint32_t *index);

/* calls.c */
throng_status_t compile_call(scope_t *scope, const tree_t *tree, operand_t *out);

#endif
