/* The runtime's executable, which is built apart and carried within asmscope. */
#pragma once

#include <stdint.h>

extern const uint8_t runtime_image_start[], runtime_image_end[];
