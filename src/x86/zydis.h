/* The Zydis decoder, set up once, and the first steps of using it. Private to this folder. */
#pragma once

#include "x86/decode.h"

#include <Zydis/Zydis.h>

const ZydisDecoder *x86_decoder(void);

/* Decodes all but the operands. */
bool x86_decode_header(struct bytes code, ZydisDecoderContext *context,
                       ZydisDecodedInstruction *decoded);

void x86_summarise(const ZydisDecodedInstruction *decoded, link_addr address,
                   struct instruction *instruction);
