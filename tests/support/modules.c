#include "support/modules.h"

#include "base/text.h"

struct module *open_module(const char *path)
{
    struct module *module = NULL;
    assert_ok(module_open(path, &module));
    return module;
}

char *library_path(const char *name)
{
    char *path = shell_output("realpath $(gcc -print-file-name=%s)", name);
    path[strcspn(path, "\n")] = '\0';
    return path;
}

const struct function *function_named(struct module *module, const char *name)
{
    CLEANUP(vector_deinit) function_vector functions = {0};
    module_functions(module, &functions);
    vector_each (function, &functions)
        if (string_equals(module_function_name(module, *function), name))
            return *function;
    fail_msg("%s has no function %s", module_image(module)->name, name);
    abort();
}

struct module *assemble(const char *source)
{
    write_file("assembled.s", source, strlen(source));
    shell(
        "rm -f assembled.so; gcc -shared -nostdlib -Wa,--noexecstack assembled.s -o assembled.so");
    return open_module("assembled.so");
}
