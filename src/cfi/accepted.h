/*
 * A list of known faults, which a project keeps beside its sources. Each line is a kind of fault
 * and a function's name, so it outlives a rebuild. Either may be a glob:
 *
 *     # Reported upstream.
 *     wrong-cfa  __mpn_addmul_1
 *     missing    sha1_*          # A comment starts at a # that starts a word.
 */
#pragma once

#include "base/error.h"
#include "cfi/audit.h"

/* Marks the faults that the list accepts. Entries that accept none go to `stale`, unless NULL. */
struct error *accepted_apply(const char *path, struct audit *audit, struct warnings *stale);

/* Writes a list of all that would fail the check, and marks that as accepted. */
struct error *accepted_write(const char *path, struct audit *audit, bool strict);
