/*
 * A ring fills in a sixteenth of a second. Among a hundred busy threads on each processor, one that
 * waits its turn comes later than that, so the thread that drains the rings asks to go first.
 */
#pragma once

/* For the calling thread alone, as far as it is allowed. What it starts later inherits nothing. */
void urgency_claim(void);
