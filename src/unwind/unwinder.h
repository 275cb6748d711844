/* What the walker asks of a module. Private to this folder. */
#pragma once

#include "base/hash.h"
#include "base/interner.h"
#include "base/ranges.h"
#include "unwind/infer.h"
#include "unwind/walk.h"

/* How to leave the frame at an instruction. It lives as long as the unwinder. */
struct exit_rule {
    const struct row *row; /* NULL if none is known. */
    bool is_root;          /* Nothing called this code. */
    bool is_inferred;
    bool is_assumed;   /* Inferred, but not proved: a walk that uses it is a guess. */
    bool is_checked;   /* A declared row that was held against inference. */
    bool is_confirmed; /* And that inference found true, or put right. */
    uint32_t uses;     /* In the innermost frame. */
};

/* What inference says of one instruction. */
struct inferred_rule {
    const struct row *row;          /* Or NULL. */
    struct anchor anchor;           /* Its alignment is 0 if there is none. */
    const struct row *anchored_row; /* For the registers, once the anchor has given the CFA. */
    bool is_assumed, refutes_cfi, confirms_cfi;
};

/* What comes before a return address. */
struct return_site {
    enum {
        SITE_NO_CALL,
        SITE_PLANTED, /* A function's entry, put there by whoever made the stack, as makecontext. */
        SITE_DIRECT_CALL,
        SITE_INDIRECT_CALL,
    } kind;
    link_addr call, target;
};

struct unwinder {
    struct module *module;
    struct inference *inference;
    struct map rules, sites; /* By address. */
    struct map inferred;     /* By function. */
    struct map reaches;      /* By a call's target and a function: 1 for no, 2 for yes. */
    struct map sightings;    /* See beyond.c. */
    struct interner shared;
    struct arena arena;
};

/* The declared row, unless there is none or it has been refuted; else the inferred one. */
struct exit_rule *unwinder_rule_at(struct unwinder *unwinder, link_addr address);

const struct inferred_rule *unwinder_infer(struct unwinder *unwinder, link_addr address);

/* Holds the declared row against inference, once. Returns whether that has now replaced it. */
bool unwinder_check(struct unwinder *unwinder, link_addr address);

const struct return_site *unwinder_return_site(struct unwinder *unwinder, link_addr address);

/* Whether the call at `site`, in `caller`, may lead to `address` in `callee` without another. */
bool unwinder_call_may_reach(struct unwinder *caller, const struct return_site *site,
                             struct unwinder *callee, link_addr address);

/* A signal handler returns to the first byte of a trampoline, whose CFI starts a byte before. */
bool unwinder_is_trampoline(const struct code_site *site);
