#include "base/replacement.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static struct error *cannot_write(const char *path)
{
    return error_new("cannot write %s: %s; choose another file with -o", path, strerror(errno));
}

/* Beside the target, so that renaming works; not named after it, as that may be too long. */
static char *temporary_pattern(const char *target)
{
    const char *slash = strrchr(target, '/');
    return string_format("%.*s.asmscope-XXXXXX", slash ? (int)(slash + 1 - target) : 0, target);
}

struct error *replacement_open(struct replacement *replacement, const char *path)
{
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (!exists && (errno != ENOENT || !*path))
        return cannot_write(*path ? path : "a file with no name");
    if (exists && eaccess(path, W_OK) != 0)
        return cannot_write(path);

    bool is_file = !exists || S_ISREG(status.st_mode);
    CLEANUP(freep) char *target = realpath(path, NULL) ?: string_copy(path);
    CLEANUP(freep) char *temporary = is_file ? temporary_pattern(target) : NULL;
    int descriptor =
        is_file ? mkostemp(temporary, O_CLOEXEC) : open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
    if (descriptor < 0)
        return cannot_write(path);
    *replacement = (struct replacement){descriptor, TAKE(target), TAKE(temporary), is_file};
    return NULL;
}

struct error *replacement_commit(struct replacement *replacement)
{
    if (!replacement->temporary)
        return NULL;
    CLEANUP(freep) char *old = string_format("%s.old", replacement->target);
    /* Renaming over a file makes ext4 write the renamed one out first, which takes a while. */
    if (access(replacement->target, F_OK) == 0)
        unlink(old);
    if (rename(replacement->target, old) != 0 && errno != ENOENT)
        return cannot_write(old);
    if (rename(replacement->temporary, replacement->target) != 0)
        return cannot_write(replacement->target);
    free(TAKE(replacement->temporary));
    return NULL;
}

static mode_t mode_for(const char *path)
{
    struct stat status;
    if (stat(path, &status) == 0)
        return status.st_mode & ACCESSPERMS;
    mode_t mask = umask(0);
    umask(mask);
    return DEFFILEMODE & ~mask;
}

struct error *replacement_commit_in_place(struct replacement *replacement)
{
    if (!replacement->temporary)
        return NULL;
    if (fchmod(replacement->descriptor, mode_for(replacement->target)) != 0 ||
        fsync(replacement->descriptor) != 0 ||
        rename(replacement->temporary, replacement->target) != 0)
        return cannot_write(replacement->target);
    free(TAKE(replacement->temporary));
    return NULL;
}

void replacement_deinit(struct replacement *replacement)
{
    if (!replacement->target)
        return;
    close(replacement->descriptor);
    if (replacement->temporary)
        unlink(replacement->temporary);
    free(replacement->temporary);
    free(replacement->target);
}
