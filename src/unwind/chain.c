/* Judging a chain of return addresses that someone else found by following frame pointers. */
#include "unwind/unwinder.h"

static bool is_root(const struct code_site *site)
{
    return site->unwinder && unwinder_rule_at(site->unwinder, site->address)->is_root;
}

enum stack_end walk_chain(const struct walk_space *space, struct bytes chain, walk_frames *frames)
{
    struct cursor cursor = cursor_over(chain);
    struct code_site callee = {0};
    bool has_guess = false;
    frames->count = 0;
    while (cursor_left(&cursor) >= sizeof(uint64_t) && !is_root(&callee)) {
        struct code_site site;
        struct run_addr address = {cursor_u64(&cursor) - (frames->count > 0)};
        if (!space->locate(space->context, address, &site))
            return frames->count ? STACK_CHAIN_ENDED : STACK_UNMAPPED;
        bool skips = false;
        if (frames->count && site.unwinder) {
            const struct return_site *call = unwinder_return_site(site.unwinder, site.address + 1);
            if (call->kind < SITE_DIRECT_CALL && !unwinder_is_trampoline(&site))
                return STACK_CHAIN_ENDED;
            /* A function that has no frame of its own hides its caller. */
            skips = call->kind == SITE_DIRECT_CALL && callee.unwinder &&
                    !unwinder_call_may_reach(site.unwinder, call, callee.unwinder, callee.address);
        }
        vector_push(frames, {site.owner, site.address, skips});
        has_guess |= skips;
        callee = site;
    }
    return !is_root(&callee) ? STACK_CHAIN_ENDED : has_guess ? STACK_GUESSED : STACK_COMPLETE;
}
