/* What people write and compilers do not; fake: ret */
	.macro twice what
inside_macro:	\what; \what
	.endm
	.equ	STEP, 3

	.TEXT
	.globl	count, "odd name", also_count
count:			# if the count is zero, skip
also_count:
	xor %eax, %eax; test %rdi, %rdi // nothing: to do
	jz 2f
1:	add $STEP, /* twice? */ %eax
unused:	cmp $'#', %al
	dec %rdi
	jnz 1b
	.pushsection .rodata
greeting: .asciz "a; b # c \" d"
	.popsection
2:	lea greeting(%rip), %rsi
	call helper
	ret

helper:	lock; incl (%rdi)
	lea table(%rip), %rax
	ret
table:	.long 1, 2
	.long 3

"odd name":
	nop
	.globl	second_entry
second_entry:
	jmp count
	.type	"odd name", @function
	.size	"odd name", .-"odd name"
	.set	other_name, helper
