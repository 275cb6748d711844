/*
 * A function's body: its code cut into instructions, with the jump tables that they use.
 *
 * It is swept from the start of each part, as objdump does, except that a table which lies amid the
 * code is known for data.
 */
#pragma once

#include "code/module.h"
#include "x86/decode.h"

struct body_item {
    struct instruction instruction; /* Only its address and length, unless it is an instruction. */
    enum line_kind kind;
};

struct jump_table {
    link_addr jump;
    struct span entries;
    size_t first_target, target_count; /* In the body's `targets`. */
};

/* Zero is an empty body. */
struct body {
    VECTOR(struct body_item) items;   /* By address, whatever the order of the parts. */
    VECTOR(struct jump_table) tables; /* By jump. */
    address_vector targets;
};

void body_read(struct body *body, struct module *module, const struct function *function);
void body_deinit(struct body *body);

/* Replaces the body's tables with those that its items use. A step of body_read. */
void body_find_tables(struct body *body, struct module *module, const struct function *function);
