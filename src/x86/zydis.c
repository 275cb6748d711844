#include "x86/zydis.h"

static ZydisDecoder decoder;

__attribute__((constructor)) static void set_up_decoder(void)
{
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
}

const ZydisDecoder *x86_decoder(void)
{
    return &decoder;
}
