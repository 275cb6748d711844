/*
 * A listing is one function, taken apart into lines, with all that is needed to show it and no
 * further need of the file that it came from. `asm` builds listings from a file; a profile saves
 * them; every view of code reads them.
 *
 * A listing owns all that it points to, in its arena. Zero is an empty listing.
 */
#pragma once

#include "base/address.h"
#include "base/arena.h"
#include "base/cursor.h"
#include "binary/place.h"

/* Contiguous code. A function has one part, and more where the compiler moved cold code away. */
struct listing_part {
    link_addr start;
    struct bytes code;
    link_addr section_start; /* In an object file, addresses are shown less this. Otherwise 0. */
};

/* Profiles store the numbers of the next two enumerations. */
enum line_kind {
    LINE_INSTRUCTION,
    LINE_UNKNOWN, /* Bytes that are no instruction which the decoder knows. */
    LINE_DATA,    /* Bytes amid the code that are known to be data, such as a jump table. */
};

enum reference_kind {
    REFERENCE_NONE,
    REFERENCE_TARGET,       /* call puts@plt */
    REFERENCE_DISPLACEMENT, /* mov counter(%rip),%eax */
    REFERENCE_IMMEDIATE,    /* mov $table,%edi */
};

/* The address that an instruction's operand stands for. */
struct reference {
    enum reference_kind kind;
    link_addr address;
    const char *name;    /* `puts@plt`, `table+0x10`; NULL if it has none or lies in the listing. */
    const char *content; /* What is there, ready to show: `"three"`, `1.5`. Or NULL. */
};

struct listing_line {
    link_addr address;
    struct bytes bytes; /* Within a part's code. The lines of a part cover it without gaps. */
    enum line_kind kind;
    struct reference reference;
    const struct place *place; /* Or NULL. Within one listing, equal chains are equal pointers. */
};

/* One entry of a jump table, in the table's order. */
struct listing_case {
    link_addr jump, target;
};

struct source_line {
    uint64_t number;
    const char *text; /* Without its line ending. */
};

/* The lines that a listing's places use from one source file. */
struct source {
    const char *path;
    uint64_t hash; /* hash_bytes of the whole file, when the lines were read. */
    bool newer;    /* The file was newer than the binary, so its lines may not match the code. */
    struct source_line *lines; /* Sorted by number. */
    size_t line_count;
};

struct listing {
    const char *name;
    const char *symbol;    /* Or NULL. */
    const char *module;    /* The file's name without folders; `libc.a(puts.o)` for a member. */
    string_vector aliases; /* The names of other functions with this same code. */
    VECTOR(struct listing_part) parts; /* The entry's part first. */
    VECTOR(struct listing_line) lines; /* Part by part, by address. */
    VECTOR(struct listing_case) cases;
    VECTOR(struct source) sources; /* Those that could be read. */
    bool is_excerpt;               /* The parts are only some stretches of the function. */
    struct arena arena;
};

/* The line that holds `address`, or NULL. */
const struct listing_line *listing_line_at(const struct listing *listing, link_addr address);

/* The part that holds `address`, or NULL. */
const struct listing_part *listing_part_at(const struct listing *listing, link_addr address);

/* The text of a place's source line, or NULL. */
const char *listing_source_text(const struct listing *listing, const struct place *place);

void listing_deinit(struct listing *listing);
