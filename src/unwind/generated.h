/*
 * How to leave a frame of generated code, which has no file and no CFI. Private to this folder.
 *
 * Runtimes that care for profilers chain their frames by rbp. But in a prologue, in an epilogue and
 * in a function with no frame, rbp is the caller's, and following it would skip that caller. So the
 * code is read onward until it shows which is the case. Without the code, a step is a guess.
 */
#pragma once

#include "unwind/walk.h"

/* The return address lies at `base` + `offset`. */
struct generated_rule {
    uint8_t base;          /* RSP, RBP, or NO_REGISTER if the code does not tell. */
    bool saves_rbp;        /* The caller's rbp lies at `base` + `rbp_offset`, and is not in rbp. */
    bool crosses_call;     /* It holds only if the calls on the way leave rsp as they find it. */
    bool starts_with_call; /* Before any branch or use of rbp: the callee may build the frame. */
    int16_t offset, rbp_offset;
};

#define FRAME_POINTER_RULE ((struct generated_rule){RBP, .saves_rbp = true, .offset = 8})
#define NO_FRAME_RULE ((struct generated_rule){RSP})

/* The rule for the instruction that starts at `address`. */
struct generated_rule generated_rule_at(const struct walk_space *space, struct run_addr address);

enum generated_site { GENERATED_NO_CALL, GENERATED_UNREAD, GENERATED_CALL };

/* What comes before a return address. */
enum generated_site generated_site_at(const struct walk_space *space, struct run_addr address);
