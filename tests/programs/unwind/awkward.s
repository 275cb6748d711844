# Code that a stack walk must get through. Each global function is void f(long rounds).
	.text
.macro	function name
	.globl	\name
	.type	\name,@function
\name:
.endm
.macro	spin
1:	imul	%rdi,%rbp
	dec	%rdi
	jnz	1b
.endm

# It pushes under an empty FDE.
function empty_fde
	.cfi_startproc
	push	%rbp
	spin
	pop	%rbp
	ret
	.cfi_endproc
	.size	empty_fde,.-empty_fde

# The CFA is right, but the caller's frame pointer is not where the CFI says.
function wrong_slot
	.cfi_startproc
	push	%rbp
	push	%rdi
	.cfi_adjust_cfa_offset 16
	.cfi_offset %rbp,-24
	spin
	pop	%rdi
	pop	%rbp
	ret
	.cfi_endproc
	.size	wrong_slot,.-wrong_slot

# The CFI is right, but points into the red zone, and rsp moves in a loop.
function red_zone
	.cfi_startproc
	mov	%rsp,%rax
	.cfi_def_cfa_register %rax
	push	%rbp
	.cfi_offset %rbp,-16
	sub	$512,%rsp
	and	$-512,%rsp
	add	$256,%rsp
	mov	%rax,(%rsp)
	mov	$3,%ecx
2:	lea	-64(%rsp),%rsp
	mov	%rax,-8(%rsp)
	dec	%ecx
	jnz	2b
	.cfi_escape 0x0f,0x05,0x77,0x78,0x06,0x23,0x08	# CFA = [rsp-8]+8
	xor	%eax,%eax
	spin
	mov	-8(%rsp),%rax
	.cfi_def_cfa %rax,8
	mov	-8(%rax),%rbp
	mov	%rax,%rsp
	ret
	.cfi_endproc
	.size	red_zone,.-red_zone

# The frame is aligned by a subtraction, whose amount is kept in the frame.
function lowered
	mov	%rsp,%r11
	and	$31,%r11
	add	$96,%r11
	sub	%r11,%rsp
	mov	%r11,8(%rsp)
	mov	%rbp,16(%rsp)
	xor	%r11d,%r11d
	spin
	mov	16(%rsp),%rbp
	mov	8(%rsp),%r11
	add	%r11,%rsp
	ret
	.size	lowered,.-lowered

# Inference cannot say how deep the stack is here: the caller can only be guessed.
function uneven
	mov	%edi,%ecx
	and	$7,%ecx
	imul	$8,%rcx,%rdx
	sub	%rdx,%rsp
	xor	%edx,%edx
1:	imul	%rdi,%rax
	dec	%rdi
	jnz	1b
	lea	(%rsp,%rcx,8),%rsp
	ret
	.size	uneven,.-uneven

	.section .note.GNU-stack,"",@progbits
