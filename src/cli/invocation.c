#include "cli/invocation.h"

#include "cli/command.h"

static void print_message(struct terminal *terminal, enum style style, const char *label,
                          const char *message)
{
    terminal_write(terminal, style, label);
    terminal_print(terminal, STYLE_PLAIN, " %s\n", message);
}

struct terminal *invocation_messages(struct invocation *call)
{
    if (!call->messages.file)
        terminal_open(&call->messages, stderr, call->color);
    while (call->warnings_shown < call->warnings.messages.count)
        print_message(&call->messages, STYLE_WARNING,
                      "asmscope: warning:", call->warnings.messages.items[call->warnings_shown++]);
    terminal_flush(&call->messages);
    return &call->messages;
}

struct terminal *invocation_output(struct invocation *call)
{
    if (call->output.file)
        return &call->output;
    terminal_open(&call->output, stdout, call->color);
    if (call->wants_pager)
        terminal_start_pager(&call->output);
    /* A pager would hide the warnings, so they wait for it. `| head` may end us, so they cannot. */
    if (!call->output.paged)
        invocation_messages(call);
    return &call->output;
}

static int status_of(const struct command *command, enum error_kind kind)
{
    if (!command || !command->passes_status)
        return kind == ERROR_NO_MATCH ? STATUS_NEGATIVE : STATUS_TROUBLE;
    if (kind == ERROR_PROGRAM_MISSING)
        return STATUS_PROGRAM_MISSING;
    return kind == ERROR_PROGRAM_UNRUNNABLE ? STATUS_PROGRAM_UNRUNNABLE : STATUS_OWN_FAILURE;
}

static void report_failure(struct invocation *call, struct error *error)
{
    if (!error)
        return;
    print_message(invocation_messages(call), STYLE_BAD, "asmscope:", error->message);
    call->status = status_of(call->command, error->kind);
    error_destroy(error);
}

int invocation_finish(struct invocation *call, struct error *error)
{
    struct error *unwritten = call->output.file ? terminal_close(&call->output) : NULL;
    report_failure(call, error);
    report_failure(call, unwritten);
    /* A failure of standard error has nowhere to be told. */
    error_destroy(terminal_close(invocation_messages(call)));
    warnings_deinit(&call->warnings);
    arguments_deinit(&call->arguments);
    return call->status;
}
