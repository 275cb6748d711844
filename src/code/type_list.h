/*
 * Compares lists of types, as a person types them, with those that a demangler prints.
 */
#pragma once

#include "code/name_path.h"
#include "code/pattern.h"

/*
 * MATCH_WHOLE if the lists differ at most in spelling: `const char *` and `char const*`. MATCH_TAIL
 * if `typed` also leaves out namespaces, or the standard library's default template arguments.
 */
enum match type_list_match(struct phrase typed, struct phrase printed);
