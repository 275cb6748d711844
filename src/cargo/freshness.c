#include "cargo/freshness.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

#include <sys/stat.h>

/* A file that is gone counts as newer than any. */
static uint64_t modified(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? clock_nanoseconds(status.st_mtim) : UINT64_MAX;
}

/* The file is one rule of a makefile, `artefact: source source`, where `\ ` is a space. */
static bool take_word(struct cursor *rule, struct text *word)
{
    text_clear(word);
    while (cursor_left(rule)) {
        char next = (char)cursor_unsigned(rule, 1);
        if (next == '\\' && cursor_left(rule) && rule->bytes.data[rule->offset] == ' ')
            text_add_char(word, (char)cursor_unsigned(rule, 1));
        else if (next != ' ' && next != '\n' && next != '\r')
            text_add_char(word, next);
        else if (word->length)
            break;
    }
    return word->length;
}

char *cargo_changed_source(const char *artefact, const char *manifest, const char *root)
{
    uint64_t built = modified(artefact);
    /* No target's name has a dot, so any dot starts an extension. */
    const char *stem_end = strchrnul(path_name(artefact), '.');
    CLEANUP(freep) char *path = string_format("%.*s.d", (int)(stem_end - artefact), artefact);
    CLEANUP(file_unmap) struct mapped_file file = {0};
    error_destroy(file_map(path, &file));

    CLEANUP(text_deinit) struct text word = {0};
    for (struct cursor rule = cursor_over(file.bytes); take_word(&rule, &word);) {
        const char *name = text_string(&word);
        CLEANUP(freep)
        char *source = *name == '/' ? string_copy(name) : string_format("%s/%s", root, name);
        if (!string_ends_with(name, ":") && modified(source) > built)
            return TAKE(source);
    }
    if (modified(manifest) > built)
        return string_copy(manifest);
    /* The profiles of a workspace are set at its root. */
    CLEANUP(freep) char *root_manifest = string_format("%s/Cargo.toml", root);
    return modified(root_manifest) > built ? TAKE(root_manifest) : NULL;
}
