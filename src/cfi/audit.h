/*
 * An audit is what `cfi check` or `cfi verify` found: functions, each with a status and its faults.
 * It holds finished words and the addresses that objdump shows, and needs no module any more.
 * Zero is an empty audit.
 */
#pragma once

#include "base/address.h"
#include "base/arena.h"

/* From the mildest to the gravest. A function has the status of its gravest fault. */
enum audit_status { AUDIT_OK, AUDIT_UNKNOWN, AUDIT_MISSING, AUDIT_WRONG, AUDIT_STATUS_COUNT };

enum fault_kind {
    FAULT_UNKNOWN,
    FAULT_MISSING,
    FAULT_CFA,
    FAULT_RETURN,
    FAULT_REGISTER,
    FAULT_KIND_COUNT,
};

/* An instruction, as a person finds it. */
struct spot {
    link_addr address;
    const char *instruction;
    const char *file; /* Or NULL. */
    uint64_t line;
};

/* A directive to put directly before an instruction, after any that stand there. */
struct fix {
    struct spot before;
    const char *directive;
    const char *meaning; /* Its rule in plain words. */
    bool is_escape;
};

/* One run of instructions that are at fault in the same way. */
struct fault {
    enum fault_kind kind;
    struct spot first;
    link_addr last;
    size_t instruction_count;
    const char *message;
    const char *claim, *truth; /* Of a wrong rule, at the first instruction. Otherwise NULL. */
    const struct fix *fixes;
    size_t fix_count;
    bool accepted;
};

/* Instructions that were executed one at a time, by what became of their row. */
struct step_counts {
    uint64_t right, wrong, unknown;
};

struct audited {
    const char *name, *module;
    link_addr address;
    enum audit_status status;
    struct fault *faults; /* By address. */
    size_t fault_count;
    const char *excuse;  /* Why its faults fail no check, or NULL. */
    size_t instructions; /* Those that are known to be code. */
    size_t covered;      /* Those whose row was confirmed or refuted; in a run, those that ran. */
    struct step_counts steps;
};

struct audit {
    VECTOR(struct audited) functions;
    struct arena arena;
};

/* Each function counts once: as excused, as accepted, or under its gravest fault that stands. */
struct audit_totals {
    size_t by_status[AUDIT_STATUS_COUNT], excused, accepted;
    size_t instructions, covered;
    struct step_counts steps;
};

void audit_deinit(struct audit *audit);
struct audit_totals audit_total(const struct audit *audit);

/* With `strict`, a function that could not be decided fails too. */
bool audit_passes(const struct audit *audit, bool strict);

static inline void step_counts_add(struct step_counts *sum, struct step_counts more)
{
    sum->right += more.right;
    sum->wrong += more.wrong;
    sum->unknown += more.unknown;
}

static inline const char *audit_status_name(enum audit_status status)
{
    static const char *const names[] = {"ok", "unknown", "missing", "wrong"};
    return names[status];
}

static inline const char *fault_kind_name(enum fault_kind kind)
{
    static const char *const names[] = {"unknown", "missing", "wrong-cfa", "wrong-return",
                                        "wrong-register"};
    return names[kind];
}

static inline enum audit_status fault_status(const struct fault *fault)
{
    if (fault->kind == FAULT_UNKNOWN)
        return AUDIT_UNKNOWN;
    return fault->kind == FAULT_MISSING ? AUDIT_MISSING : AUDIT_WRONG;
}

#define audited_each_fault(item, audited)                                                          \
    for (struct fault *item = (audited)->faults;                                                   \
         item && item < (audited)->faults + (audited)->fault_count; item++)
