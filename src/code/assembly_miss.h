/* Why a file of assembly text has no function that matches, as far as the text shows it. */
#pragma once

#include "code/assembly.h"

struct error *assembly_explain_miss(const struct assembly *assembly, const struct pattern *pattern);
