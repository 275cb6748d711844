/*
 * Perf events for a process that runs already.
 *
 * An event reaches only those threads that start after it, so each thread that exists needs its
 * own. They all feed the taps' rings. The taps' own events are on ourselves and stay disabled, so
 * that a ring outlives any one thread.
 */
#pragma once

#include "sample/perf_open.h"

/* Gives each tap a feeder for each thread, and starts them. */
struct error *perf_attach(pid_t process, perf_taps *taps);
