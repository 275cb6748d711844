/* A library whose work has the name NAME, and whose file is PADDING bytes larger than it need be.
 */
#include "burn.h"

const char padding[PADDING + 1] = {1};

FRAME static void NAME(void)
{
    burn(150);
}

FRAME void run(void)
{
    NAME();
}
