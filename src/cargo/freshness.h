/* Whether what Cargo built is older than its sources, by the dep-info file that lies beside it. */
#pragma once

#include "base/error.h"

/*
 * The path of a source that changed or went after `artefact` was built, or NULL. The caller frees
 * it. Relative paths in the dep-info file start at the folder `root`.
 */
char *cargo_changed_source(const char *artefact, const char *manifest, const char *root);
