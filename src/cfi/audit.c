#include "cfi/audit.h"

void audit_deinit(struct audit *audit)
{
    vector_deinit(&audit->functions);
    arena_deinit(&audit->arena);
}

static enum audit_status standing_status(const struct audited *function)
{
    enum audit_status gravest = AUDIT_OK;
    audited_each_fault (fault, function)
        if (!fault->accepted && fault_status(fault) > gravest)
            gravest = fault_status(fault);
    return gravest;
}

struct audit_totals audit_total(const struct audit *audit)
{
    struct audit_totals totals = {0};
    vector_each (function, &audit->functions) {
        enum audit_status status = standing_status(function);
        if (function->excuse)
            totals.excused++;
        else if (function->fault_count && status == AUDIT_OK)
            totals.accepted++;
        else
            totals.by_status[status]++;
        totals.instructions += function->instructions;
        totals.covered += function->covered;
        step_counts_add(&totals.steps, function->steps);
    }
    return totals;
}

bool audit_passes(const struct audit *audit, bool strict)
{
    struct audit_totals totals = audit_total(audit);
    return !totals.by_status[AUDIT_WRONG] && !totals.by_status[AUDIT_MISSING] &&
           !(strict && totals.by_status[AUDIT_UNKNOWN]);
}
