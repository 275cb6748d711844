#include "sample/go_switch.h"

#include "base/memory.h"
#include "base/text.h"

static const struct {
    const char *name;
    enum stack_end end;
} switches[] = {
    {"systemstack", STACK_SWITCHED}, {"mcall", STACK_SWITCHED},
    {"morestack", STACK_SWITCHED},   {"asmcgocall", STACK_SWITCHED},
    {"cgocallback", STACK_SWITCHED}, {"nanotime1", STACK_SWITCHED},
    {"walltime", STACK_SWITCHED},    {"sigtramp", STACK_SWITCHED},
    {"clone", STACK_COMPLETE}, /* It makes calls only as the root of the new thread. */
    {"rt0_go", STACK_COMPLETE},
};

bool go_switch_ends_stack(const char *function, enum stack_end *end)
{
    static const char package[] = "runtime.";
    if (!string_starts_with(function, package))
        return false;
    array_each (known, switches) {
        if (string_equals(function + strlen(package), known->name)) {
            *end = known->end;
            return true;
        }
    }
    return false;
}
