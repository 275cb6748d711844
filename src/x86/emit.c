#include "x86/emit.h"

#include <stdatomic.h>

#define EMIT(out, ...) emit_bytes(out, (uint8_t[]){__VA_ARGS__}, sizeof((uint8_t[]){__VA_ARGS__}))

enum {
    GS = 0x65,
    REX = 0x40,
    WIDE = 0x48,
    ESCAPE = 0x0f,
    /* ModRM and SIB. */
    BY_DISPLACEMENT_8 = 0x40,
    BY_DISPLACEMENT_32 = 0x80,
    IN_REGISTER = 0xc0,
    WITH_SIB = 4,
    NO_BASE = 5,
    NO_INDEX = 4 << 3,
    TIMES_8 = 3 << 6,
    /* Processors fetch code in blocks of this size, and see a store within one whole. */
    FETCH_SIZE = 32,
};

static const uint8_t in_encoding_order[] = {RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI,
                                            R8,  R9,  R10, R11, R12, R13, R14, R15};

enum reg register_of_encoding(unsigned number)
{
    return in_encoding_order[number];
}

unsigned register_encoding(enum reg reg)
{
    static const uint8_t low[] = {
        [RAX] = 0, [RCX] = 1, [RDX] = 2, [RBX] = 3, [RSP] = 4, [RBP] = 5, [RSI] = 6, [RDI] = 7};
    return reg < R8 ? low[reg] : reg;
}

static unsigned low(enum reg reg)
{
    return register_encoding(reg) & 7;
}

/* A REX prefix for the registers in the reg, index and base fields. */
static uint8_t prefix(uint8_t start, enum reg reg, enum reg index, enum reg base)
{
    return start | (reg >= R8) << 2 | (index >= R8) << 1 | (base >= R8);
}

static void emit_number(struct emitter *out, int32_t number)
{
    emit_bytes(out, &number, sizeof number);
}

static void emit_on_slot(struct emitter *out, uint8_t rex, uint8_t opcode, unsigned field,
                         int32_t slot)
{
    EMIT(out, GS, rex, opcode, field << 3 | WITH_SIB, NO_INDEX | NO_BASE);
    emit_number(out, slot);
}

void emit_store(struct emitter *out, int32_t slot, enum reg reg)
{
    emit_on_slot(out, prefix(WIDE, reg, RAX, RAX), 0x89, low(reg), slot);
}

void emit_load(struct emitter *out, enum reg reg, int32_t slot)
{
    emit_on_slot(out, prefix(WIDE, reg, RAX, RAX), 0x8b, low(reg), slot);
}

void emit_store_number(struct emitter *out, int32_t slot, uint32_t number)
{
    emit_on_slot(out, REX, 0xc7, 0, slot);
    emit_number(out, (int32_t)number);
}

void emit_load_number(struct emitter *out, enum reg reg, int32_t slot)
{
    emit_on_slot(out, prefix(REX, reg, RAX, RAX), 0x8b, low(reg), slot);
}

void emit_increment(struct emitter *out, int32_t slot)
{
    emit_on_slot(out, WIDE, 0xff, 0, slot);
}

void emit_add(struct emitter *out, int32_t slot, int32_t number)
{
    bool is_short = number == (int8_t)number;
    emit_on_slot(out, WIDE, is_short ? 0x83 : 0x81, 0, slot);
    emit_bytes(out, &number, is_short ? sizeof(int8_t) : sizeof number);
}

void emit_call_through(struct emitter *out, int32_t slot)
{
    emit_on_slot(out, REX, 0xff, 2, slot);
}

void emit_jump_through(struct emitter *out, int32_t slot)
{
    emit_on_slot(out, REX, 0xff, 4, slot);
}

void emit_constant(struct emitter *out, enum reg reg, uint64_t value)
{
    bool is_wide = value > UINT32_MAX;
    EMIT(out, prefix(is_wide ? WIDE : REX, RAX, RAX, reg), 0xb8 | low(reg));
    emit_bytes(out, &value, is_wide ? sizeof(uint64_t) : sizeof(uint32_t));
}

void emit_offset(struct emitter *out, enum reg to, enum reg from, int32_t offset)
{
    bool is_short = offset == (int8_t)offset;
    EMIT(out, prefix(WIDE, to, RAX, from), 0x8d,
         (is_short ? BY_DISPLACEMENT_8 : BY_DISPLACEMENT_32) | low(to) << 3 | low(from));
    if (low(from) == WITH_SIB)
        EMIT(out, NO_INDEX | WITH_SIB);
    emit_bytes(out, &offset, is_short ? sizeof(int8_t) : sizeof offset);
}

void emit_sum(struct emitter *out, enum reg to, enum reg a, enum reg b)
{
    bool needs_displacement = low(a) == NO_BASE;
    EMIT(out, prefix(WIDE, to, b, a), 0x8d,
         (needs_displacement ? BY_DISPLACEMENT_8 : 0) | low(to) << 3 | WITH_SIB,
         low(b) << 3 | low(a));
    if (needs_displacement)
        EMIT(out, 0);
}

void emit_complement(struct emitter *out, enum reg reg)
{
    EMIT(out, prefix(WIDE, RAX, RAX, reg), 0xf7, IN_REGISTER | 2 << 3 | low(reg));
}

void emit_low_bits(struct emitter *out, enum reg to, enum reg from, unsigned bits)
{
    if (to >= R8 || from >= R8)
        EMIT(out, prefix(REX, to, RAX, from));
    if (bits == 16)
        EMIT(out, ESCAPE, 0xb7);
    else
        EMIT(out, 0x8b);
    EMIT(out, IN_REGISTER | low(to) << 3 | low(from));
}

void emit_load_absolute(struct emitter *out, uint64_t address, unsigned size)
{
    enum { NARROW = 0x66 };
    if (size < sizeof(uint32_t))
        emit_constant(out, RAX, 0);
    if (size == sizeof(uint16_t))
        EMIT(out, NARROW);
    EMIT(out, size == sizeof(uint64_t) ? WIDE : REX, size == 1 ? 0xa0 : 0xa1);
    emit_bytes(out, &address, sizeof address);
}

static void emit_on_register(struct emitter *out, uint8_t opcode, enum reg reg)
{
    if (reg >= R8)
        EMIT(out, prefix(REX, RAX, RAX, reg));
    EMIT(out, opcode | low(reg));
}

void emit_push(struct emitter *out, enum reg reg)
{
    emit_on_register(out, 0x50, reg);
}

void emit_pop(struct emitter *out, enum reg reg)
{
    emit_on_register(out, 0x58, reg);
}

void emit_push_number(struct emitter *out, int32_t number)
{
    EMIT(out, 0x68);
    emit_number(out, number);
}

static uint8_t *emit_distance(struct emitter *out, const uint8_t *target)
{
    uint8_t *distance = out->at;
    emit_number(out, (int32_t)(target - (distance + sizeof(int32_t))));
    return distance;
}

void emit_push_from(struct emitter *out, const void *nearby)
{
    EMIT(out, 0xff, 6 << 3 | NO_BASE);
    emit_distance(out, nearby);
}

void emit_jump_by_table(struct emitter *out, const void *table, enum reg index)
{
    if (index >= R8)
        EMIT(out, prefix(REX, RAX, index, RAX));
    EMIT(out, 0xff, 4 << 3 | WITH_SIB, TIMES_8 | low(index) << 3 | NO_BASE);
    emit_number(out, (int32_t)(uintptr_t)table);
}

void emit_trap(struct emitter *out)
{
    EMIT(out, ESCAPE, 0x0b);
}

/* Pads with a nop, so that the distance after an opcode of this size lies within one fetch. */
static void align_distance(struct emitter *out, size_t opcode_size)
{
    static const uint8_t nops[][3] = {{0x90}, {0x66, 0x90}, {ESCAPE, 0x1f, 0x00}};
    size_t left = FETCH_SIZE - ((uintptr_t)out->at + opcode_size) % FETCH_SIZE;
    if (left < sizeof(int32_t))
        emit_bytes(out, nops[left - 1], left);
}

uint8_t *emit_jump(struct emitter *out, const uint8_t *target)
{
    align_distance(out, 1);
    EMIT(out, 0xe9);
    return emit_distance(out, target);
}

uint8_t *emit_branch(struct emitter *out, unsigned condition, const uint8_t *target)
{
    align_distance(out, 2);
    EMIT(out, ESCAPE, 0x80 | condition);
    return emit_distance(out, target);
}

void aim(uint8_t *distance, const uint8_t *target)
{
    typedef int32_t __attribute__((aligned(1), may_alias)) unaligned;
    atomic_signal_fence(memory_order_release); /* The target's code is written first. */
    *(volatile unaligned *)distance = (int32_t)(target - (distance + sizeof(int32_t)));
}

void invert_branch(uint8_t *distance)
{
    distance[-1] ^= 1;
}

uint8_t *emit_skip_if_rcx_is_zero(struct emitter *out)
{
    EMIT(out, 0xe3, 0);
    return out->at;
}

void land(const struct emitter *out, uint8_t *skip_end)
{
    skip_end[-1] = out->at - skip_end;
}
