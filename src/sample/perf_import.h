/* Importing a perf.data file: its records go through the pipeline, as if they were sampled now. */
#pragma once

#include "profile/import.h"

/* A file that ends early or is damaged gives what comes before, and a warning in the profile. */
struct error *perf_import(const struct import_job *job);
