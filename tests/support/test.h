/* What every unit test includes: cmocka, seeded random numbers, and running other tools. */
#pragma once

#include "base/error.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#define TEST(name) static void name(void **test_state __attribute__((unused)))

/* The same numbers on every run and machine. Start it as `struct dice dice = {SEED}`. */
struct dice {
    uint64_t state;
};

uint64_t dice_next(struct dice *dice);
uint64_t dice_below(struct dice *dice, uint64_t limit);

/* Fails the test with the error's message, if there is an error. */
void assert_ok(struct error *error);

/* Fails the test unless there is an error that mentions `words`. */
void assert_fails(struct error *error, const char *words);

/* Makes a new folder the current one. It is removed when the test program ends. */
void enter_scratch_folder(void);

void write_file(const char *path, const void *bytes, size_t size);

/* Runs a shell command, which must succeed. The caller frees its output. */
char *shell_output(const char *format, ...) PRINTF_LIKE(1, 2);
#define shell(...) free(shell_output(__VA_ARGS__))
