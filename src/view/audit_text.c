#include "view/audit_view.h"
#include "view/display.h"
#include "view/number.h"

#include <inttypes.h>

enum { LABEL_WIDTH = 8, DIRECTIVE_WIDTH = 28, MOST_FIXES = 16 };

static const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

static enum style style_of(enum audit_status status)
{
    static const enum style styles[] = {STYLE_GOOD, STYLE_WARNING, STYLE_BAD, STYLE_BAD};
    return styles[status];
}

static void write_label(struct terminal *terminal, const char *label)
{
    terminal_print(terminal, STYLE_FAINT, "  %s", label);
    terminal_pad_to(terminal, LABEL_WIDTH);
}

static void write_labelled(struct terminal *terminal, const char *label, const char *words)
{
    write_label(terminal, label);
    terminal_write_wrapped(terminal, STYLE_PLAIN, words, LABEL_WIDTH);
    terminal_newline(terminal);
}

/* As a compiler writes it, so that editors and CI systems can lead to the line. */
static void write_heading(struct terminal *terminal, const struct audited *function,
                          const struct fault *fault)
{
    if (fault->first.file)
        terminal_print(terminal, STYLE_LOCATION, "%s:%" PRIu64 ": ", fault->first.file,
                       fault->first.line);
    else
        terminal_print(terminal, STYLE_LOCATION, "%s: ", function->module);
    terminal_write(terminal, style_of(fault_status(fault)), fault_kind_name(fault->kind));
    terminal_write(terminal, STYLE_PLAIN, " in ");
    terminal_write(terminal, STYLE_FUNCTION, function->name);
    terminal_newline(terminal);

    write_label(terminal, "at");
    terminal_print(terminal, STYLE_PLAIN, "0x%" PRIx64 "  %s", fault->first.address,
                   fault->first.instruction);
    if (fault->instruction_count > 1)
        terminal_print(terminal, STYLE_FAINT, "  and %s more, to 0x%" PRIx64,
                       number_grouped(fault->instruction_count - 1).text, fault->last);
    terminal_newline(terminal);
}

static void write_fix(struct terminal *terminal, const struct fault *fault, const struct fix *fix)
{
    write_label(terminal, fix == fault->fixes ? "fix" : "");
    terminal_write(terminal, STYLE_GOOD, fix->directive);
    if (fix->is_escape)
        terminal_print(terminal, STYLE_GOOD, "  # %s\n", fix->meaning);
    terminal_pad_to(terminal, LABEL_WIDTH + DIRECTIVE_WIDTH);
    const struct spot *spot = &fix->before;
    if (spot->file && fault->first.file && string_equals(spot->file, fault->first.file))
        terminal_print(terminal, STYLE_FAINT, " before line %" PRIu64 ": ", spot->line);
    else
        terminal_print(terminal, STYLE_FAINT, " before 0x%" PRIx64 ": ", spot->address);
    terminal_write_cut(terminal, STYLE_FAINT, spot->instruction, terminal_room(terminal));
    terminal_newline(terminal);
}

static void write_fault(struct terminal *terminal, const struct audited *function,
                        const struct fault *fault)
{
    write_heading(terminal, function, fault);
    if (fault->claim) {
        write_labelled(terminal, "says", fault->claim);
        write_labelled(terminal, "true", fault->truth);
    } else {
        write_labelled(terminal, "why", fault->message);
    }
    for (size_t i = 0; i < fault->fix_count && i < MOST_FIXES; i++)
        write_fix(terminal, fault, &fault->fixes[i]);
    if (fault->fix_count > MOST_FIXES) {
        write_label(terminal, "");
        terminal_print(terminal, STYLE_FAINT, "and %zu more, which --json lists\n",
                       fault->fix_count - MOST_FIXES);
    }
    if (function->excuse)
        write_labelled(terminal, "but", function->excuse);
    else if (fault->kind == FAULT_MISSING)
        write_labelled(terminal, "fix", "`asmscope cfi add SOURCE` writes the directives");
    terminal_newline(terminal);
}

static void write_faults(struct terminal *terminal, const struct audit *audit, bool with_excused)
{
    vector_each (function, &audit->functions)
        audited_each_fault (fault, function)
            if (!fault->accepted && (with_excused || !function->excuse))
                write_fault(terminal, function, fault);
}

static void write_summary(struct terminal *terminal, const struct audit *audit,
                          const struct audit_totals *totals)
{
    size_t count = audit->functions.count;
    terminal_print(terminal, STYLE_HEADING, "%s function%s: ", number_grouped(count).text,
                   plural(count));
    terminal_print(terminal, STYLE_PLAIN, "%s ok",
                   number_grouped(totals->by_status[AUDIT_OK]).text);
    for (int status = AUDIT_WRONG; status > AUDIT_OK; status--) {
        terminal_write(terminal, STYLE_PLAIN, ", ");
        terminal_print(terminal, totals->by_status[status] ? style_of(status) : STYLE_PLAIN,
                       "%s %s", number_grouped(totals->by_status[status]).text,
                       audit_status_name(status));
    }
    if (totals->accepted)
        terminal_print(terminal, STYLE_PLAIN, ", %s accepted",
                       number_grouped(totals->accepted).text);
    if (totals->excused)
        terminal_print(terminal, STYLE_PLAIN, ", %s added by the link",
                       number_grouped(totals->excused).text);
    terminal_newline(terminal);
}

void audit_view_check(struct terminal *terminal, const struct audit *audit, bool with_excused)
{
    struct audit_totals totals = audit_total(audit);
    write_faults(terminal, audit, with_excused);
    write_summary(terminal, audit, &totals);
}

static void write_coverage(struct terminal *terminal, const struct audit *audit)
{
    terminal_write(terminal, STYLE_HEADING, "status       ran       of  function");
    terminal_newline(terminal);
    vector_each (function, &audit->functions) {
        if (function->excuse)
            continue;
        terminal_print(terminal, style_of(function->status), "%-7s",
                       audit_status_name(function->status));
        terminal_write_right(terminal, STYLE_PLAIN, number_grouped(function->covered).text, 9);
        terminal_write_right(terminal, STYLE_PLAIN, number_grouped(function->instructions).text, 9);
        terminal_spaces(terminal, 2);
        terminal_write_name(terminal, STYLE_FUNCTION, function->name, terminal_room(terminal));
        if (terminal_room(terminal) > strlen("  in ") + display_width(function->module))
            terminal_print(terminal, STYLE_LOCATION, "  in %s", function->module);
        terminal_newline(terminal);
    }
    terminal_newline(terminal);
}

void audit_view_verify(struct terminal *terminal, const struct audit *audit, bool is_inferred)
{
    struct audit_totals totals = audit_total(audit);
    if (audit->functions.count)
        write_coverage(terminal, audit);
    write_faults(terminal, audit, false);
    write_summary(terminal, audit, &totals);
    terminal_print(terminal, STYLE_PLAIN,
                   "%s of their %s instructions ran. Steps by %s row: %s right, %s wrong, %s "
                   "unknown\n",
                   number_grouped(totals.covered).text, number_grouped(totals.instructions).text,
                   is_inferred ? "inferred" : "declared", number_grouped(totals.steps.right).text,
                   number_grouped(totals.steps.wrong).text,
                   number_grouped(totals.steps.unknown).text);
}
