#include "unwind/execute.h"

enum { WORD = sizeof(uint64_t), LOAD_LIMIT = 256 };

struct step {
    struct facts *state;
    const struct effects *effects;
    uint32_t maker;
    initial_loads *loads;
    register_set assigned; /* Those with a result that was followed. */
};

/* A value that nothing is known of, but what it was made from. */
static struct value opaque(const struct step *step, uint32_t inputs)
{
    return (struct value){symbol_made(step->maker, RIP, inputs & SYMBOL_MARKS)};
}

static struct value constant(const struct step *step, int64_t number)
{
    return number == (int32_t)number ? (struct value){0, number} : opaque(step, 0);
}

static struct slot_address address_of(const struct step *step, const struct operand *operand)
{
    if (operand->kind == OPERAND_VECTOR)
        return (struct slot_address){{SYMBOL_VECTORS, operand->reg * WORD}};
    return state_address(step->state, operand->reg, operand->index, operand->scale, operand->value);
}

static struct value load_initial(const struct step *step, struct slot_address address)
{
    vector_each (load, step->loads)
        if (slot_address_equals(load->address, address))
            return (struct value){load->symbol};
    struct value value = opaque(step, SYMBOL_MARKS);
    if (step->loads->count < LOAD_LIMIT)
        vector_push(step->loads, {address, value.symbol});
    return value;
}

static struct value load(const struct step *step, struct slot_address address)
{
    const struct slot *slot = state_slot_at(step->state, address);
    uint32_t base = address.base.symbol;
    if (slot)
        return slot->value;
    if (step->loads && base && base != SYMBOL_VECTORS && !(base & SYMBOL_MERGED))
        return load_initial(step, address);
    return opaque(step, base & SYMBOL_MARKS || base == SYMBOL_VECTORS ? SYMBOL_DOUBTFUL : 0);
}

/* Whether the way to the entry rsp or to some slot needs this number. */
static bool is_index(const struct facts *state, uint32_t symbol)
{
    if (symbol == state->lowered.amount)
        return true;
    for (size_t i = 0; i < state->slot_count; i++)
        if (state->slots[i].address.index == symbol)
            return true;
    return false;
}

/* Keeping every spilled local would only cost time. */
static bool is_worth_keeping(const struct step *step, struct slot_address address,
                             struct value value)
{
    enum reg reg = symbol_register(value.symbol);
    uint32_t base = address.base.symbol;
    if (!(base & SYMBOL_STACK) && base != SYMBOL_VECTORS)
        return step->loads && base == symbol_initial(RBP);
    /* Amid a function, any register may hold the entry rsp, and any store may hide what was there.
     */
    if (step->loads)
        return true;
    return value.symbol & SYMBOL_STACK || reg == RIP || register_in(CALLEE_SAVED, reg) ||
           step->effects->operation == OPERATION_PUSH ||
           (value.symbol && is_index(step->state, value.symbol));
}

static void store(const struct step *step, struct slot_address address, struct value value)
{
    state_overwrite(step->state, address, WORD);
    if (is_worth_keeping(step, address, value))
        state_add_slot(step->state, (struct slot){address, value, step->maker});
}

static struct value read(const struct step *step, const struct operand *operand)
{
    if (operand->kind == OPERAND_IMMEDIATE)
        return constant(step, operand->value);
    if (operand->kind == OPERAND_REGISTER) {
        struct value value = step->state->registers[operand->reg];
        bool fits =
            operand->size == WORD || (operand->size == 4 && !value.symbol && value.offset >= 0);
        return fits ? value : opaque(step, 0);
    }
    if (operand->kind == OPERAND_VECTOR ||
        (operand->kind == OPERAND_MEMORY && operand->size == WORD))
        return load(step, address_of(step, operand));
    return opaque(step, 0);
}

static void assign(struct step *step, enum reg reg, struct value value)
{
    /* Whatever rsp holds is a stack, even if it was not known for one. */
    if (reg == RSP && !(value.symbol & SYMBOL_STACK) && !step->loads)
        value = (struct value){symbol_made(step->maker, RSP, SYMBOL_DOUBTFUL)};
    step->state->registers[reg] = value;
    step->assigned |= REGISTER_BIT(reg);
}

static void write(struct step *step, const struct operand *operand, struct value value)
{
    if (operand->kind == OPERAND_REGISTER) {
        if (operand->size == WORD || (operand->size == 4 && !value.symbol && value.offset >= 0))
            assign(step, operand->reg, value);
    } else if (operand->kind == OPERAND_VECTOR ||
               (operand->kind == OPERAND_MEMORY && operand->size == WORD)) {
        store(step, address_of(step, operand), value);
    }
}

static struct value sum(const struct step *step, struct value a, struct value b)
{
    int64_t offset = (int64_t)a.offset + b.offset;
    struct value raised;
    if (state_raise(step->state, a, b, &raised))
        return raised;
    if ((a.symbol && b.symbol) || offset != (int32_t)offset)
        return opaque(step, a.symbol | b.symbol);
    return (struct value){a.symbol | b.symbol, offset};
}

static struct value difference(const struct step *step, struct value a, struct value b)
{
    if (a.symbol == b.symbol)
        return constant(step, (int64_t)a.offset - b.offset);
    if (!b.symbol && b.offset != INT32_MIN)
        return sum(step, a, (struct value){0, -b.offset});
    struct value result = opaque(step, a.symbol | b.symbol);
    if (value_is_entry_based(a) && b.symbol && operand_is_reg(&step->effects->destination, RSP))
        step->state->lowered =
            (struct lowering){result.symbol, b.symbol, value_plus(a, -(int64_t)b.offset).offset};
    return result;
}

static struct value masked(const struct step *step, struct value a, struct value b)
{
    struct value result = opaque(step, a.symbol | b.symbol);
    uint32_t alignment = -(uint32_t)b.offset;
    if (value_is_entry_based(a) && !b.symbol && b.offset < 0 && !(alignment & (alignment - 1)))
        step->state->realigned = (struct realignment){result.symbol, alignment, a.offset};
    return result;
}

static void push(struct step *step, struct value value)
{
    assign(step, RSP, value_plus(step->state->registers[RSP], -WORD));
    store(step, (struct slot_address){step->state->registers[RSP]}, value);
}

static struct value pop(struct step *step)
{
    struct value value = load(step, (struct slot_address){step->state->registers[RSP]});
    assign(step, RSP, value_plus(step->state->registers[RSP], WORD));
    return value;
}

/* The operations with one result. False if it is not followed. */
static bool compute(const struct step *step, struct value *result)
{
    const struct operand *destination = &step->effects->destination,
                         *source = &step->effects->source;
    switch (step->effects->operation) {
    case OPERATION_MOVE:
        *result = read(step, source);
        return true;
    case OPERATION_ADDRESS: {
        struct slot_address address = address_of(step, source);
        *result = address.index ? opaque(step, address.base.symbol | address.index) : address.base;
        return source->kind == OPERAND_MEMORY && source->value == (int32_t)source->value;
    }
    case OPERATION_ADD:
        *result = sum(step, read(step, destination), read(step, source));
        return true;
    case OPERATION_SUBTRACT:
        *result = difference(step, read(step, destination), read(step, source));
        return true;
    case OPERATION_AND:
        *result = masked(step, read(step, destination), read(step, source));
        return true;
    case OPERATION_MOVE_IF:
        *result = read(step, source);
        return value_equals(*result, read(step, destination));
    default:
        return false;
    }
}

static void overwrite_memory(const struct step *step)
{
    const struct effects *effects = step->effects;
    if (effects->writes_memory && effects->memory.kind == OPERAND_MEMORY)
        state_overwrite(step->state, address_of(step, &effects->memory), effects->memory.size);
    for (uint64_t vectors = effects->vectors_written; vectors; vectors &= vectors - 1)
        state_overwrite(step->state,
                        (struct slot_address){{SYMBOL_VECTORS, __builtin_ctzll(vectors) * WORD}},
                        WORD);
}

static void operate(struct step *step)
{
    const struct operand *destination = &step->effects->destination,
                         *source = &step->effects->source;
    struct value *registers = step->state->registers, value;
    switch (step->effects->operation) {
    case OPERATION_PUSH:
        push(step, read(step, source));
        break;
    case OPERATION_POP:
        write(step, destination, pop(step));
        break;
    case OPERATION_ENTER:
        push(step, registers[RBP]);
        assign(step, RBP, registers[RSP]);
        assign(step, RSP, value_plus(registers[RSP], -source->value));
        break;
    case OPERATION_LEAVE:
        assign(step, RSP, registers[RBP]);
        assign(step, RBP, pop(step));
        break;
    case OPERATION_EXCHANGE: {
        struct value other = read(step, source);
        value = read(step, destination);
        overwrite_memory(step);
        if (destination->size == WORD) {
            write(step, destination, other);
            write(step, source, value);
        }
        break;
    }
    default: {
        bool followed = compute(step, &value);
        overwrite_memory(step);
        if (followed)
            write(step, destination, value);
    }
    }
}

static uint32_t marks_of(const struct facts *state, const struct operand *operand)
{
    if (operand->kind == OPERAND_REGISTER)
        return operand->size == WORD ? state->registers[operand->reg].symbol & SYMBOL_MARKS : 0;
    return operand->kind == OPERAND_VECTOR ? SYMBOL_DOUBTFUL : 0;
}

/* A signal handler may overwrite what a rising rsp leaves beyond the red zone. */
static void forget_released(struct facts *state, struct value old_top)
{
    enum { RED_ZONE = 128 };
    struct value top = state->registers[RSP];
    if (top.symbol == old_top.symbol && top.offset > old_top.offset)
        state_overwrite(state, (struct slot_address){value_plus(old_top, -RED_ZONE)},
                        (int64_t)top.offset - old_top.offset);
}

void execute(struct facts *state, const struct effects *effects, uint32_t maker,
             initial_loads *loads)
{
    if (effects->instruction.padding)
        return;
    struct step step = {state, effects, maker, loads};
    uint32_t marks = marks_of(state, &effects->destination) | marks_of(state, &effects->source);
    state->after_call = NO_CALL;
    struct value old_top = state->registers[RSP];
    operate(&step);
    if (!loads)
        forget_released(state, old_top);
    for (register_set rest = effects->written & ~step.assigned; rest; rest &= rest - 1) {
        enum reg reg = __builtin_ctz(rest);
        state->registers[reg] = (struct value){symbol_made(maker, reg, marks)};
    }
}

void execute_call(struct facts *state, register_set preserved, uint32_t maker)
{
    enum { EVERYTHING = 1 << 30 };
    for (int reg = 0; reg < RIP; reg++)
        if (reg != RSP && !register_in(preserved, reg))
            state->registers[reg] = (struct value){symbol_made(maker, reg, SYMBOL_DOUBTFUL)};
    state_overwrite(state, (struct slot_address){value_plus(state->registers[RSP], -EVERYTHING)},
                    EVERYTHING);
    /* A private callee may leave vectors alone; code that then restores from one relies on that. */
    if (preserved == CALLEE_SAVED)
        state_overwrite(state, (struct slot_address){{SYMBOL_VECTORS}}, EVERYTHING);
    state->after_call = maker;
}

bool execute_depends_on_callee(const struct facts *state)
{
    bool rsp_is_known = value_is_entry_based(state->registers[RSP]);
    for (int reg = 0; reg < RIP; reg++) {
        struct value value = state->registers[reg];
        if (reg == RSP || register_in(CALLEE_SAVED, reg))
            continue;
        if (value_is_entry_based(value) ? !rsp_is_known || value.offset >= 0
                                        : value.symbol && is_index(state, value.symbol))
            return true;
        /* mov $SIZE,%eax; call probe_stack; sub %rax,%rsp */
        if (reg == RAX && !value.symbol && value.offset >= 1 << 12)
            return true;
    }
    for (size_t i = 0; i < state->slot_count; i++)
        if (state->slots[i].address.base.symbol == SYMBOL_VECTORS &&
            value_is_entry_based(state->slots[i].value) && !rsp_is_known)
            return true;
    return false;
}
