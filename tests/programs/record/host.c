/* host STEP...: `open FILE`, `run`, `close`, or a shell command. Prints where each `run` lies. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int count, char **steps)
{
    void *library = NULL;
    for (char **step = steps + 1; *step; step++) {
        if (strncmp(*step, "open ", 5) == 0) {
            library = dlopen(*step + 5, RTLD_NOW);
        } else if (strcmp(*step, "run") == 0) {
            void (*run)(void) = dlsym(library, "run");
            printf("%p\n", run);
            run();
        } else if (strcmp(*step, "close") == 0) {
            dlclose(library);
        } else if (system(*step) != 0) {
            return 1;
        }
    }
    return 0;
}
