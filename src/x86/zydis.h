/* The Zydis decoder, set up once. Private to this folder. */
#pragma once

#include <Zydis/Zydis.h>

const ZydisDecoder *x86_decoder(void);
