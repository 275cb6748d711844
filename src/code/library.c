#include "code/library.h"

#include "base/text.h"
#include "binary/archive.h"
#include "binary/identify.h"

static struct error *add_module(struct library *library, const struct mapped_file *file,
                                const char *path, const char *name)
{
    struct image *image;
    TRY(image_open_bytes(file, path, name, &image));
    library->bitcode_members += image_awaits_lto(image);
    vector_push(&library->modules, module_create(image));
    return NULL;
}

static struct error *add_member(struct library *library, const char *archive_path, bool thin,
                                const struct archive_member *member, time_t modified)
{
    struct mapped_file file = {member->bytes, modified};
    if (thin) {
        CLEANUP(freep) char *own_path = path_beside(archive_path, member->name);
        TRY(file_map(own_path, &file));
        vector_push(&library->mappings, file);
    }
    if (string_starts_with(member->name, "lib.rmeta")) {
        vector_push(&library->rust_metadata, file.bytes);
        return NULL;
    }
    if (identify(file.bytes) == FILE_BITCODE) {
        library->bitcode_members++;
        return NULL;
    }
    CLEANUP(freep) char *path = string_format("%s(%s)", archive_path, path_name(member->name));
    return add_module(library, &file, path, path_name(path));
}

static struct error *add_archive(struct library *library, const struct mapped_file *file,
                                 const char *path)
{
    CLEANUP(archive_deinit) struct archive archive = {0};
    CLEANUP(error_destroyp) struct error *first = archive_read(&archive, file->bytes, path);
    size_t failures = 0;
    vector_each (member, &archive.members) {
        struct error *error = add_member(library, path, archive.thin, member, file->modified);
        failures += error != NULL;
        if (first)
            error_destroy(error);
        else
            first = error;
    }
    if (failures == archive.members.count)
        return TAKE(first);
    warnings_absorb(&library->warnings, TAKE(first));
    if (failures > 1)
        warnings_add(&library->warnings, "%zu members of %s cannot be read", failures, path);
    return NULL;
}

struct error *library_add_file(struct library *library, const char *path)
{
    struct mapped_file file;
    TRY(file_map(path, &file));
    vector_push(&library->mappings, file);
    library->name = library->name ?: path;
    if (identify(file.bytes) == FILE_ARCHIVE)
        return add_archive(library, &file, path);
    if (identify(file.bytes) == FILE_BITCODE)
        return error_of_kind(ERROR_NO_MATCH,
                             "%s is LLVM bitcode, which has no machine code until it is linked; "
                             "name the linked program, or compile without -flto",
                             path);
    return add_module(library, &file, path, path_name(path));
}

void library_report_warnings(const struct library *library, struct warnings *warnings)
{
    warnings_add_all(warnings, &library->warnings);
    vector_each (module, &library->modules)
        warnings_add_all(warnings, &module_image(*module)->warnings);
}

void library_deinit(struct library *library)
{
    vector_each (module, &library->modules)
        module_close(*module);
    vector_each (mapping, &library->mappings)
        file_unmap(mapping);
    vector_deinit(&library->modules);
    vector_deinit(&library->mappings);
    vector_deinit(&library->rust_metadata);
    warnings_deinit(&library->warnings);
}
