/* What the walker asks of a module. Private to this folder. */
#pragma once

#include "unwind/walk.h"

/* How to leave the frame at an instruction. It lives as long as the unwinder. */
struct exit_rule {
    const struct row *row; /* NULL if none is known. */
    bool is_root;          /* Nothing called this code. */
};

const struct exit_rule *unwinder_rule_at(struct unwinder *unwinder, link_addr address);

/*
 * Whether a return address was planted by a library that made the stack, as makecontext does: it is
 * the entry of a function, or in Go one byte past it, and no call comes before it.
 */
bool unwinder_is_planted(struct unwinder *unwinder, link_addr address);
