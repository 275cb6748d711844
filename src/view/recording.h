/* The few lines that close a recording: what it holds, what it lacks, and what to type next. */
#pragma once

#include "profile/profile.h"
#include "view/terminal.h"

struct recording {
    const struct profile *profile;
    const char *path;
    uint64_t size;            /* Of the file. */
    const char *next_command; /* Or NULL. */
    int signal;               /* That killed the program, or 0. */
    bool children_run_on;
    bool lacks_lines; /* The system's debug files were left unread. */
};

void recording_view(struct terminal *out, const struct recording *recording);
