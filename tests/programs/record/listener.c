/* Says which signals it gets. It ends on SIGRTMAX, which comes after all others that are pending.
 */
#include "burn.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

int main(void)
{
    sigset_t heard;
    sigfillset(&heard);
    sigdelset(&heard, SIGTSTP);
    sigprocmask(SIG_BLOCK, &heard, NULL);
    burn(50);
    setlinebuf(stdout);
    printf("ready %d\n", getpid());
    for (int number; sigwait(&heard, &number) == 0 && number != SIGRTMAX;)
        printf("got %d\n", number);
    return 0;
}
