#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

struct error *file_map_descriptor(int descriptor, const char *path, struct mapped_file *file)
{
    struct stat status;
    *file = (struct mapped_file){0};
    if (fstat(descriptor, &status) != 0)
        return error_new("cannot read %s: %s", path, strerror(errno));
    if (!S_ISREG(status.st_mode))
        return error_new("%s is %s; name a regular file", path,
                         S_ISDIR(status.st_mode) ? "a folder" : "a pipe or a device");
    file->modified = status.st_mtime;
    if (!status.st_size)
        return NULL;

    void *data = mmap(NULL, status.st_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE,
                      descriptor, 0);
    if (data == MAP_FAILED)
        return error_new("cannot read %s: %s", path, strerror(errno));
    file->bytes = (struct bytes){data, status.st_size};
    return NULL;
}

struct error *file_map(const char *path, struct mapped_file *file)
{
    CLEANUP(closep) int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return error_new("cannot open %s: %s; check the path", path, strerror(errno));
    return file_map_descriptor(descriptor, path, file);
}

void file_unmap(struct mapped_file *file)
{
    if (file->bytes.size)
        munmap((void *)file->bytes.data, file->bytes.size);
    *file = (struct mapped_file){0};
}

bool file_write_all(int descriptor, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t written =
            TEMP_FAILURE_RETRY(write(descriptor, (const char *)bytes + done, size - done));
        if (written < 0)
            return false;
        done += written;
    }
    return true;
}

bool file_is_same(const char *first, const char *second)
{
    struct stat a, b;
    return stat(first, &a) == 0 && stat(second, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *path_beside(const char *path, const char *name)
{
    int folder_length = name[0] == '/' ? 0 : (int)(path_name(path) - path);
    return string_format("%.*s%s", folder_length, path, name);
}
