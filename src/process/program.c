#include "process/program.h"

#include "base/text.h"

#include <ctype.h>
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

/* The first executable file of that name in PATH, else the first file, else NULL. */
static char *search_path(const char *name)
{
    CLEANUP(freep) char *folders = string_copy(getenv("PATH") ?: "/bin:/usr/bin");
    CLEANUP(freep) char *unrunnable = NULL;
    char *rest = folders;
    for (const char *folder; (folder = strsep(&rest, ":"));) {
        CLEANUP(freep) char *path = string_format("%s/%s", *folder ? folder : ".", name);
        if (!is_file(path))
            continue;
        if (eaccess(path, X_OK) == 0)
            return TAKE(path);
        if (!unrunnable)
            unrunnable = TAKE(path);
    }
    return TAKE(unrunnable);
}

static struct error *check_permission(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return error_of_kind(errno == EACCES ? ERROR_PROGRAM_UNRUNNABLE : ERROR_PROGRAM_MISSING,
                             "cannot run %s: %s; check the path", path, strerror(errno));
    if (!S_ISREG(status.st_mode))
        return error_of_kind(ERROR_PROGRAM_UNRUNNABLE, "%s is %s; name a program instead", path,
                             S_ISDIR(status.st_mode) ? "a folder" : "not a regular file");
    if (eaccess(path, X_OK) != 0)
        return error_of_kind(ERROR_PROGRAM_UNRUNNABLE,
                             "%s is not executable; allow it with chmod +x", path);
    return NULL;
}

/* A file that cannot be read may still be run, so what cannot be seen here passes. */
static struct error *check_content(struct program *program)
{
    Elf64_Ehdr header;
    CLEANUP(closep) int descriptor = open(program->path, O_RDONLY | O_CLOEXEC);
    ssize_t size = descriptor < 0 ? -1 : read(descriptor, &header, sizeof header);
    program->is_text = size >= 0 && !memchr(&header, 0, size);
    if (size < (ssize_t)sizeof header || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return NULL;
    if (header.e_machine != EM_X86_64 && header.e_machine != EM_386)
        return error_of_kind(ERROR_PROGRAM_UNRUNNABLE,
                             "%s is built for another processor; build it for x86-64",
                             program->path);
    if (header.e_ident[EI_CLASS] == ELFCLASS32)
        return error_new("%s is a 32-bit program, which is not supported; build it for x86-64",
                         program->path);
    return NULL;
}

/* For a name that is no file. */
static struct error *check_for_shell_syntax(const char *name)
{
    size_t word = strcspn(name, "=/ ");
    if (word && name[word] == '=')
        return error_of_kind(ERROR_PROGRAM_MISSING,
                             "%s: command not found; to set a variable, write env before it", name);
    if (strpbrk(name, " |;<>"))
        return error_of_kind(
            ERROR_PROGRAM_MISSING,
            "%s: command not found; check the name, or write sh -c before a line for the shell",
            name);
    return NULL;
}

struct error *program_find(const char *name, struct program *program)
{
    program->path = strchr(name, '/') ? string_copy(name) : search_path(name);
    if (!program->path || access(program->path, F_OK) != 0)
        TRY(check_for_shell_syntax(name));
    if (!program->path && is_file(name))
        return error_of_kind(ERROR_PROGRAM_MISSING,
                             "%s: command not found in PATH; for the file here, write ./%s", name,
                             name);
    if (!program->path)
        return error_of_kind(ERROR_PROGRAM_MISSING,
                             "%s: command not found; check the name, or give its path", name);
    TRY(check_permission(program->path));
    return check_content(program);
}

struct error *program_explain_failure(const struct program *program, int cause)
{
    if (cause == ENOENT)
        return error_of_kind(ERROR_PROGRAM_MISSING, "cannot run %s: its interpreter is missing; %s",
                             program->path,
                             program->is_text ? "check its #! line, and that no CR ends it"
                                              : "`readelf -l` shows which one it needs");
    if (cause == ENOEXEC)
        return error_of_kind(ERROR_PROGRAM_UNRUNNABLE,
                             "%s is not a program that Linux can run; name an x86-64 executable",
                             program->path);
    return error_of_kind(ERROR_PROGRAM_UNRUNNABLE,
                         "cannot run %s: %s; check that it runs by itself", program->path,
                         strerror(cause));
}

void program_deinit(struct program *program)
{
    free(program->path);
}

static bool needs_quotes(const char *word)
{
    for (const char *at = word; *at; at++)
        if (!isalnum((unsigned char)*at) && !strchr("%+,-./:=@_", *at))
            return true;
    return !*word;
}

static void add_quoted(struct text *text, const char *word)
{
    text_add_char(text, '\'');
    for (; *word; word++) {
        if (*word == '\'')
            text_add(text, "'\\''");
        else
            text_add_char(text, *word);
    }
    text_add_char(text, '\'');
}

char *program_quote_command(char *const *words)
{
    struct text text = {0};
    for (char *const *word = words; *word; word++) {
        if (word != words)
            text_add_char(&text, ' ');
        if (needs_quotes(*word))
            add_quoted(&text, *word);
        else
            text_add(&text, *word);
    }
    return text_string(&text);
}
