#include "binary/debug_file.h"

#include "base/text.h"
#include "binary/debug.h"
#include "binary/sections.h"

#include <dlfcn.h>
#include <elfutils/libdwelf.h>
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

#define DEBUG_ROOT "/usr/lib/debug"

/* What a candidate must have: this build ID, or if there is none, this checksum. */
struct proof {
    struct bytes build_id;
    uint32_t checksum;
};

static bool proves(const struct proof *proof, const struct image *candidate)
{
    if (proof->build_id.size)
        return bytes_equal(proof->build_id, candidate->build_id);
    return crc32_z(0, candidate->file.data, candidate->file.size) == proof->checksum;
}

static struct image *try_path(struct image *user, const struct proof *proof, const char *path)
{
    struct image *candidate = NULL;
    if (access(path, F_OK) != 0 || warnings_absorb(&user->warnings, image_open(path, &candidate)))
        return NULL;
    if (proves(proof, candidate))
        return candidate;
    warnings_add(&user->warnings, "%s belongs to another build of %s, so it is not used", path,
                 user->name);
    image_close(candidate);
    return NULL;
}

static struct image *try_build_id(struct image *user, const struct proof *proof)
{
    CLEANUP(text_deinit) struct text path = {0};
    text_add(&path, DEBUG_ROOT "/.build-id/");
    for (size_t i = 0; i < proof->build_id.size; i++) {
        text_add_hex(&path, proof->build_id.data[i], 2);
        text_add(&path, i ? "" : "/");
    }
    text_add(&path, ".debug");
    return try_path(user, proof, text_string(&path));
}

static struct image *try_link(struct image *user, const struct proof *proof, const char *link)
{
    CLEANUP(freep) char *real = realpath(user->path, NULL) ?: string_copy(user->path);
    CLEANUP(freep) char *folder = path_beside(real, "");
    const char *const around[][2] = {{"", ""}, {"", ".debug/"}, {DEBUG_ROOT, ""}};
    for (size_t i = 0; i < ARRAY_LENGTH(around); i++) {
        CLEANUP(freep)
        char *path = string_format("%s%s%s%s", around[i][0], folder, around[i][1], link);
        struct image *found = string_equals(path, real) ? NULL : try_path(user, proof, path);
        if (found)
            return found;
    }
    return NULL;
}

/* The library is loaded only now, since linking it would add 12 ms to every start. */
static struct image *try_servers(struct image *user, const struct proof *proof)
{
    const char *servers = getenv("DEBUGINFOD_URLS");
    if (!servers || !*servers || !proof->build_id.size)
        return NULL;
    void *library = dlopen("libdebuginfod.so.1", RTLD_NOW | RTLD_NODELETE);
    if (!library) {
        warnings_add(&user->warnings, "DEBUGINFOD_URLS is set, but libdebuginfod is missing; "
                                      "install libdebuginfod1");
        return NULL;
    }
    void *(*begin)(void) = dlsym(library, "debuginfod_begin");
    int (*find)(void *, const uint8_t *, int, char **) =
        dlsym(library, "debuginfod_find_debuginfo");
    void (*end)(void *) = dlsym(library, "debuginfod_end");

    CLEANUP(freep) char *path = NULL;
    void *client = allocated(begin());
    CLEANUP(closep)
    int descriptor = find(client, proof->build_id.data, (int)proof->build_id.size, &path);
    end(client);
    dlclose(library);
    return descriptor < 0 ? NULL : try_path(user, proof, path);
}

struct image *debug_file_open(struct image *user, struct bytes build_id, const char *path)
{
    struct proof proof = {build_id};
    return try_path(user, &proof, path) ?: try_build_id(user, &proof) ?: try_servers(user, &proof);
}

static struct image *search(struct image *image)
{
    struct proof proof = {image->build_id};
    const char *link = dwelf_elf_gnu_debuglink(image->elf, &proof.checksum);
    struct image *found = proof.build_id.size ? try_build_id(image, &proof) : NULL;
    if (!found && link)
        found = try_link(image, &proof, link);
    return found ?: try_servers(image, &proof);
}

struct image *debug_file_of(struct image *image)
{
    struct section section;
    if (section_named(image, ".debug_info", &section))
        return image;
    if (!image->debug_file_sought) {
        image->debug_file_sought = true;
        image->debug_file = search(image);
    }
    return image->debug_file;
}

bool debug_is_packaged(struct image *image)
{
    const struct image *file = debug_file_of(image);
    return file && string_starts_with(file->path, DEBUG_ROOT "/");
}
