/*
 * The code saver decides how much of a function a profile keeps, and sends that to the sink.
 *
 * A function is saved whole, with one exception. In a large program most of the code on the stacks
 * is in long functions that hardly run themselves. Once a profile holds plenty of code, such a
 * function is saved as an excerpt, its start and the lines round its frames, unless it has source
 * lines. It is saved again for each new frame, and whole at the second sample of its own.
 *
 * So the latest listing of a function holds every address that was given for it.
 */
#pragma once

#include "code/module.h"
#include "profile/profile.h"
#include "sample/code_file.h"

/* A frame in a function of the profile. */
struct code_use {
    const struct code_file *file;
    struct module *module;
    const struct function *function;
    uint32_t number;   /* The function's, in the profile. */
    link_addr address; /* Within an instruction. */
    bool sampled;      /* It is the innermost frame. */
};

struct code_saver;

struct code_saver *code_saver_create(struct profile_sink sink, bool with_sources);
void code_saver_destroy(struct code_saver *saver);

/* Sets `start` to the first byte of the frame's instruction. Fails only if the sink does. */
struct error *code_saver_add(struct code_saver *saver, const struct code_use *use,
                             link_addr *start);

/* Whether further samples in the function matter, even at addresses that were given before. */
bool code_saver_has_excerpt(const struct code_saver *saver, uint32_t number);
