#include "view/audit_view.h"

static void set(json_t *object, const char *key, json_t *value)
{
    json_object_set_new(object, key, value);
}

static json_t *count(uint64_t value)
{
    return json_integer((json_int_t)value);
}

static json_t *spot_json(const struct spot *spot)
{
    return json_pack("{so so so so}", "address", json_address(spot->address), "instruction",
                     json_text(spot->instruction), "file", json_text(spot->file), "line",
                     spot->file ? count(spot->line) : json_null());
}

static json_t *steps_json(struct step_counts steps)
{
    return json_pack("{so so so}", "right", count(steps.right), "wrong", count(steps.wrong),
                     "unknown", count(steps.unknown));
}

static json_t *fault_json(const struct fault *fault)
{
    json_t *object = spot_json(&fault->first), *fixes = json_array();
    set(object, "kind", json_text(fault_kind_name(fault->kind)));
    set(object, "message", json_text(fault->message));
    set(object, "last_address", json_address(fault->last));
    set(object, "instructions", count(fault->instruction_count));
    set(object, "says", json_text(fault->claim));
    set(object, "true", json_text(fault->truth));
    set(object, "accepted", json_boolean(fault->accepted));
    for (size_t i = 0; i < fault->fix_count; i++) {
        const struct fix *fix = &fault->fixes[i];
        json_array_append_new(fixes, json_pack("{so so so}", "directive", json_text(fix->directive),
                                               "meaning", json_text(fix->meaning), "before",
                                               spot_json(&fix->before)));
    }
    set(object, "fixes", fixes);
    return object;
}

static json_t *function_json(const struct audited *function, bool with_steps)
{
    json_t *object = json_object(), *findings = json_array();
    set(object, "name", json_text(function->name));
    set(object, "module", json_text(function->module));
    set(object, "address", json_address(function->address));
    set(object, "status", json_text(audit_status_name(function->status)));
    set(object, "excuse", json_text(function->excuse));
    set(object, "instructions", count(function->instructions));
    set(object, "covered", count(function->covered));
    if (with_steps)
        set(object, "steps", steps_json(function->steps));
    audited_each_fault (fault, function)
        json_array_append_new(findings, fault_json(fault));
    set(object, "findings", findings);
    return object;
}

void audit_view_json(struct json_stream *stream, const struct audit *audit, bool with_steps)
{
    struct audit_totals totals = audit_total(audit);
    json_t *summary = json_object();
    for (int status = 0; status < AUDIT_STATUS_COUNT; status++)
        set(summary, audit_status_name(status), count(totals.by_status[status]));
    set(summary, "accepted", count(totals.accepted));
    set(summary, "excused", count(totals.excused));
    set(summary, "instructions", count(totals.instructions));
    set(summary, "covered", count(totals.covered));
    if (with_steps)
        set(summary, "steps", steps_json(totals.steps));
    json_stream_member(stream, "summary", summary);
    json_stream_array(stream, "functions");
    vector_each (function, &audit->functions)
        json_stream_element(stream, function_json(function, with_steps));
}
