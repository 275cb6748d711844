#include "binary/expression.h"

#include <dwarf.h>
#include <stdlib.h>

enum { STACK_LIMIT = 32, STEP_LIMIT = 1000 };

/* DWARF has many spellings of "push a constant" and "push a register"; these are made one each. */
struct step {
    uint64_t code; /* DW_OP_constu, DW_OP_bregx, or an operator. */
    uint64_t reg;
    uint64_t number; /* For a jump, the index of its target. */
};

struct expression {
    size_t count;
    struct step steps[];
};

static uint64_t jump_target(const Dwarf_Op *operations, size_t count, const Dwarf_Op *jump)
{
    enum { JUMP_LENGTH = 3 };
    uint64_t offset = jump->offset + JUMP_LENGTH + (int16_t)jump->number;
    for (size_t i = 0; i < count; i++)
        if (operations[i].offset == offset && operations[i].atom != DW_OP_call_frame_cfa)
            return i;
    return count;
}

static struct step normalise(const Dwarf_Op *operations, size_t count, const Dwarf_Op *operation)
{
    unsigned code = operation->atom;
    if (code >= DW_OP_lit0 && code <= DW_OP_lit31)
        return (struct step){DW_OP_constu, .number = code - DW_OP_lit0};
    if (code >= DW_OP_const1u && code <= DW_OP_consts)
        return (struct step){DW_OP_constu, .number = operation->number};
    if (code >= DW_OP_breg0 && code <= DW_OP_breg31)
        return (struct step){DW_OP_bregx, code - DW_OP_breg0, operation->number};
    switch (code) {
    case DW_OP_bregx:
    case DW_OP_regx:
        return (struct step){DW_OP_bregx,
                             operation->number < BASE_CFA ? operation->number : NO_REGISTER,
                             code == DW_OP_bregx ? operation->number2 : 0};
    case DW_OP_call_frame_cfa:
        return (struct step){DW_OP_bregx, BASE_CFA};
    case DW_OP_dup:
    case DW_OP_over:
        return (struct step){DW_OP_pick, .number = code == DW_OP_over};
    case DW_OP_deref:
        return (struct step){DW_OP_deref_size, .number = sizeof(uint64_t)};
    case DW_OP_stack_value:
        return (struct step){DW_OP_nop};
    case DW_OP_skip:
    case DW_OP_bra:
        return (struct step){code, .number = jump_target(operations, count, operation)};
    default:
        return (struct step){code, .number = operation->number};
    }
}

/* While folding, a constant is a rule with no base, and a scaled register one with an index only.
 */
static bool is_constant(const struct rule *term)
{
    return term->kind == RULE_VALUE && term->base == NO_REGISTER && !term->scale;
}

static bool fold_constant(struct rule *term, uint64_t constant)
{
    if (term->kind != RULE_VALUE)
        return !__builtin_add_overflow(term->addend, (int64_t)constant, &term->addend);
    term->offset = (uint64_t)term->offset + constant;
    return true;
}

static bool fold_sum(struct rule *left, const struct rule *right)
{
    if (is_constant(right))
        return fold_constant(left, right->offset);
    if (left->kind == RULE_LOAD && right->kind == RULE_VALUE && left->base == right->base &&
        !left->scale && !right->scale) {
        left->kind = RULE_ADD_LOAD;
        return fold_constant(left, right->offset);
    }
    if (left->kind != RULE_VALUE || right->kind != RULE_VALUE || left->scale ||
        (right->scale && right->base != NO_REGISTER))
        return false;
    left->index = right->scale ? right->index : right->base;
    left->scale = right->scale ?: 1;
    return fold_constant(left, right->offset);
}

static bool fold_product(struct rule *left, uint64_t factor)
{
    if (left->kind != RULE_VALUE || left->base == NO_REGISTER || left->scale || left->offset ||
        !factor || factor > UINT8_MAX)
        return false;
    *left = (struct rule){RULE_VALUE, NO_REGISTER, left->base, factor};
    return true;
}

static bool fold_binary(unsigned code, struct rule *left, const struct rule *right)
{
    if (code == DW_OP_plus)
        return fold_sum(left, right);
    if (!is_constant(right))
        return false;
    if (code == DW_OP_minus)
        return fold_constant(left, -(uint64_t)right->offset);
    if (code == DW_OP_shl && (uint64_t)right->offset < 8)
        return fold_product(left, 1 << right->offset);
    return code == DW_OP_mul && fold_product(left, right->offset);
}

/* Runs the expression on symbols, for as long as every value has the linear form. */
static bool fold(const struct expression *expression, struct rule *rule)
{
    struct rule stack[STACK_LIMIT];
    size_t depth = 0;
    for (size_t i = 0; i < expression->count; i++) {
        const struct step *step = &expression->steps[i];
        bool fits = true;
        if (step->code == DW_OP_nop)
            continue;
        if ((step->code == DW_OP_constu || step->code == DW_OP_bregx) && depth < STACK_LIMIT) {
            stack[depth++] =
                (struct rule){RULE_VALUE, step->code == DW_OP_bregx ? step->reg : NO_REGISTER,
                              .offset = step->number};
        } else if (depth && step->code == DW_OP_plus_uconst) {
            fits = fold_constant(&stack[depth - 1], step->number);
        } else if (depth && step->code == DW_OP_deref_size) {
            fits = stack[depth - 1].kind == RULE_VALUE && step->number == sizeof(uint64_t);
            stack[depth - 1].kind = RULE_LOAD;
        } else {
            fits = depth >= 2 && fold_binary(step->code, &stack[depth - 2], &stack[depth - 1]);
            depth--;
        }
        if (!fits)
            return false;
    }
    if (!depth || stack[depth - 1].base == NO_REGISTER)
        return false;
    *rule = stack[depth - 1];
    return true;
}

struct rule expression_to_rule(const Dwarf_Op *operations, size_t count, bool is_location,
                               struct interner *storage)
{
    if (!count || count > STEP_LIMIT)
        return (struct rule){RULE_UNKNOWN};
    unsigned last = operations[count - 1].atom;
    bool loads = is_location && last != DW_OP_stack_value && last != DW_OP_regx;
    size_t size = sizeof(struct expression) + (count + loads) * sizeof(struct step);
    CLEANUP(freep) struct expression *expression = memory_get(size);
    expression->count = count + loads;
    for (size_t i = 0; i < count; i++)
        expression->steps[i] = normalise(operations, count, &operations[i]);
    if (loads)
        expression->steps[count] = (struct step){DW_OP_deref_size, .number = sizeof(uint64_t)};

    struct rule rule;
    if (fold(expression, &rule))
        return rule;
    return (struct rule){RULE_EXPRESSION, .expression = interner_copy(storage, expression, size)};
}

struct evaluation {
    uint64_t stack[STACK_LIMIT];
    size_t depth, next;
    bool failed;
};

static void push(struct evaluation *evaluation, uint64_t value)
{
    if (evaluation->depth < STACK_LIMIT)
        evaluation->stack[evaluation->depth++] = value;
    else
        evaluation->failed = true;
}

static uint64_t pop(struct evaluation *evaluation)
{
    evaluation->failed |= !evaluation->depth;
    return evaluation->depth ? evaluation->stack[--evaluation->depth] : 0;
}

static bool calculate(uint64_t code, uint64_t a, uint64_t b, uint64_t *result)
{
    int64_t signed_a = a, signed_b = b;
    if (!b && (code == DW_OP_div || code == DW_OP_mod))
        return false;
    switch (code) {
        /* clang-format off */
    case DW_OP_plus:  *result = a + b; break;
    case DW_OP_minus: *result = a - b; break;
    case DW_OP_mul:   *result = a * b; break;
    case DW_OP_div:   *result = signed_b == -1 ? -a : (uint64_t)(signed_a / signed_b); break;
    case DW_OP_mod:   *result = a % b; break;
    case DW_OP_and:   *result = a & b; break;
    case DW_OP_or:    *result = a | b; break;
    case DW_OP_xor:   *result = a ^ b; break;
    case DW_OP_shl:   *result = b < 64 ? a << b : 0; break;
    case DW_OP_shr:   *result = b < 64 ? a >> b : 0; break;
    case DW_OP_shra:  *result = signed_a >> (b < 64 ? b : 63); break;
    case DW_OP_eq:    *result = a == b; break;
    case DW_OP_ne:    *result = a != b; break;
    case DW_OP_lt:    *result = signed_a < signed_b; break;
    case DW_OP_le:    *result = signed_a <= signed_b; break;
    case DW_OP_gt:    *result = signed_a > signed_b; break;
    case DW_OP_ge:    *result = signed_a >= signed_b; break;
    default:          return false;
        /* clang-format on */
    }
    return true;
}

/* Carries out a step that needs nothing from the machine. */
static void operate(struct evaluation *evaluation, const struct step *step)
{
    uint64_t top, second, third = 0;
    switch (step->code) {
    case DW_OP_nop:
        break;
    case DW_OP_constu:
        push(evaluation, step->number);
        break;
    case DW_OP_pick:
        if (step->number < evaluation->depth)
            push(evaluation, evaluation->stack[evaluation->depth - 1 - step->number]);
        else
            evaluation->failed = true;
        break;
    case DW_OP_drop:
        pop(evaluation);
        break;
    case DW_OP_swap:
    case DW_OP_rot:
        top = pop(evaluation);
        second = pop(evaluation);
        third = step->code == DW_OP_rot ? pop(evaluation) : 0;
        push(evaluation, top);
        if (step->code == DW_OP_rot)
            push(evaluation, third);
        push(evaluation, second);
        break;
    case DW_OP_plus_uconst:
        push(evaluation, pop(evaluation) + step->number);
        break;
    case DW_OP_neg:
    case DW_OP_abs:
        top = pop(evaluation);
        push(evaluation, step->code == DW_OP_neg || (int64_t)top < 0 ? -top : top);
        break;
    case DW_OP_not:
        push(evaluation, ~pop(evaluation));
        break;
    case DW_OP_skip:
    case DW_OP_bra:
        if (step->code == DW_OP_skip || pop(evaluation))
            evaluation->next = step->number;
        break;
    default:
        top = pop(evaluation);
        evaluation->failed |= !calculate(step->code, pop(evaluation), top, &third);
        push(evaluation, third);
    }
}

enum outcome expression_evaluate(const struct expression *expression, const struct machine *machine,
                                 uint64_t *value)
{
    struct evaluation evaluation = {0};
    for (size_t taken = 0; evaluation.next < expression->count; taken++) {
        const struct step *step = &expression->steps[evaluation.next++];
        uint64_t word;
        if (step->code == DW_OP_bregx) {
            if (machine_register(machine, step->reg, &word) != OUTCOME_KNOWN)
                return OUTCOME_NO_REGISTER;
            push(&evaluation, word + step->number);
        } else if (step->code == DW_OP_deref_size && evaluation.depth) {
            if (!machine->read(machine->context, pop(&evaluation), &word))
                return OUTCOME_NO_MEMORY;
            push(&evaluation, step->number < sizeof word
                                  ? word & ((UINT64_C(1) << 8 * step->number) - 1)
                                  : word);
        } else {
            operate(&evaluation, step);
        }
        if (evaluation.failed || taken == STEP_LIMIT)
            return OUTCOME_NO_RULE;
    }
    *value = pop(&evaluation);
    return evaluation.failed ? OUTCOME_NO_RULE : OUTCOME_KNOWN;
}
