/* See runtime_image.h. */
	.section .rodata
	.globl	runtime_image_start,runtime_image_end
runtime_image_start:
	.incbin	RUNTIME_FILE
runtime_image_end:

	.section .note.GNU-stack,"",@progbits
