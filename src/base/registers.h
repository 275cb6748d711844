/*
 * The general registers of x86-64 in DWARF's numbering: the words that the decoder, the unwind
 * tables and the samplers have in common.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum reg {
    RAX,
    RDX,
    RCX,
    RBX,
    RSI,
    RDI,
    RBP,
    RSP,
    R8,
    R9,
    R10,
    R11,
    R12,
    R13,
    R14,
    R15,
    RIP, /* In unwind tables, the return address. */
    REGISTER_COUNT,
    NO_REGISTER = 0xff,
};

/* Bit n stands for register n. */
typedef uint32_t register_set;

#define REGISTER_BIT(reg) ((register_set)1 << (reg))

enum {
    ALL_REGISTERS = REGISTER_BIT(REGISTER_COUNT) - 1,
    /* Those that a function must preserve under the System V calling convention, rsp aside. */
    CALLEE_SAVED = REGISTER_BIT(RBX) | REGISTER_BIT(RBP) | REGISTER_BIT(R12) | REGISTER_BIT(R13) |
                   REGISTER_BIT(R14) | REGISTER_BIT(R15),
};

/* The registers of a thread or of one of its frames. */
struct registers {
    uint64_t values[REGISTER_COUNT];
    register_set known;
};

static inline bool register_in(register_set set, unsigned reg)
{
    return reg < REGISTER_COUNT && (set & REGISTER_BIT(reg));
}

static inline const char *register_name(enum reg reg)
{
    static const char *const names[REGISTER_COUNT] = {
        "rax", "rdx", "rcx", "rbx", "rsi", "rdi", "rbp", "rsp", "r8",
        "r9",  "r10", "r11", "r12", "r13", "r14", "r15", "rip",
    };
    return names[reg];
}
