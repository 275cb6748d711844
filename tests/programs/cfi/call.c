/* Usage: call LIBRARY ROUNDS FUNCTION...  Loads the library anew for each call. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    for (int i = 3; i < argc; i++) {
        void *library = dlopen(argv[1], RTLD_NOW);
        void (*function)(long) = library ? dlsym(library, argv[i]) : NULL;
        if (!function) {
            fprintf(stderr, "%s\n", dlerror());
            return 3;
        }
        function(atol(argv[2]));
        dlclose(library);
    }
    return 0;
}
