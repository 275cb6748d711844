/*
 * A row has a column for the CFA, one for the return address, and one for each register. Sets of
 * columns are register sets, in which the CFA takes the place of rsp, whose value it is.
 */
#pragma once

#include "binary/row.h"

#define COLUMN_CFA RSP
#define COLUMN_RETURN RIP

static inline const struct rule *column_rule(const struct row *row, enum reg column)
{
    return column == COLUMN_CFA ? &row->cfa : &row->registers[column];
}

static inline void column_set(struct row *row, enum reg column, struct rule rule)
{
    *(column == COLUMN_CFA ? &row->cfa : &row->registers[column]) = rule;
}

/* By spelling, not by value. */
static inline bool rules_equal(const struct rule *a, const struct rule *b)
{
    return a->kind == b->kind && a->base == b->base && a->index == b->index &&
           a->scale == b->scale && a->addend == b->addend && a->offset == b->offset &&
           a->expression == b->expression;
}

/* The columns that matter to a caller, in the order in which they are shown. */
static const enum reg COLUMNS[] = {COLUMN_CFA, COLUMN_RETURN, RBX, RBP, R12, R13, R14, R15};
