/*
 * String literals of Rust and Go. They lie side by side with no NUL between them, so only the code
 * that loads one knows where it ends. Private to this folder.
 */
#pragma once

#include "code/body.h"

/*
 * Corrects the content of the references in `listing`, which was made from `body`: a literal is cut
 * at its length, or left out if that cannot be found.
 */
void literals_cut(struct module *module, enum language language, const struct body *body,
                  struct listing *listing);
