# More cases for the cfi commands. The names say what they are; all are void f(long rounds).
	.text

.macro	function name
	.globl	\name
	.type	\name,@function
\name:
.endm

# The directive comes one instruction late, and adjusts what went before.
function wrong_late
	.cfi_startproc
	push	%rbp
	mov	%rdi,%rax
	.cfi_adjust_cfa_offset 8
	pop	%rbp
	.cfi_adjust_cfa_offset -8
	ret
	.cfi_endproc
	.size	wrong_late,.-wrong_late

# Only an expression can say where the frame is.
function wrong_realigned
	.cfi_startproc
	mov	%rsp,%rax
	sub	$32,%rsp
	and	$-32,%rsp
	mov	%rax,16(%rsp)
	xor	%eax,%eax
	mov	16(%rsp),%rsp
	ret
	.cfi_endproc
	.size	wrong_realigned,.-wrong_realigned

# The fault lies behind a loop.
function wrong_after_loop
	.cfi_startproc
	sub	$8,%rsp
	.cfi_adjust_cfa_offset 8
1:	dec	%rdi
	jnz	1b
	add	$8,%rsp
	ret
	.cfi_endproc
	.size	wrong_after_loop,.-wrong_after_loop

function missing_tail
	.cfi_startproc
	test	%rdi,%rdi
	jnz	1f
	ret
	.cfi_endproc
1:	dec	%rdi
	ret
	.size	missing_tail,.-missing_tail

# Each round pushes once more, and no register keeps the entry rsp.
function unknown_depth
	.cfi_startproc
	mov	%rdi,%rax
1:	push	%rax
	dec	%rax
	jnz	1b
	lea	(%rsp,%rdi,8),%rsp
	ret
	.cfi_endproc
	.size	unknown_depth,.-unknown_depth

function ok_in_vector
	.cfi_startproc
	movq	%rbx,%xmm3
	.cfi_register %rbx,%xmm3
	lea	1(%rbx),%rbx
	movq	%xmm3,%rbx
	.cfi_restore %rbx
	ret
	.cfi_endproc
	.size	ok_in_vector,.-ok_in_vector

function ok_with_table
	.cfi_startproc
	mov	1f(%rip),%eax
	ret
1:	.byte	0x53,0x53,0xc3,0xff
	.cfi_endproc
	.size	ok_with_table,.-ok_with_table

# The flags are saved while it is stepped, and restored while it is not.
function ok_saves_flags
	.cfi_startproc
	pushf
	.cfi_adjust_cfa_offset 8
	testb	$1,1(%rsp)
	jnz	1f
	popf
	.cfi_adjust_cfa_offset -8
	ret
	.cfi_adjust_cfa_offset 8
1:	ud2
	.cfi_endproc
	.size	ok_saves_flags,.-ok_saves_flags

function ok_tail_call
	.cfi_startproc
	jmp	ok_shared_end
	.cfi_endproc
	.size	ok_tail_call,.-ok_tail_call

	.type	ok_shared_end,@function
ok_shared_end:
	.cfi_startproc
	push	%rbx
	.cfi_adjust_cfa_offset 8
	jmp	ok_amid_frame
	.cfi_endproc
	.size	ok_shared_end,.-ok_shared_end

# It is entered by a jump, with a frame already built.
	.type	ok_amid_frame,@function
ok_amid_frame:
	.cfi_startproc
	.cfi_def_cfa_offset 16
	pop	%rbx
	.cfi_def_cfa_offset 8
	ret
	.cfi_endproc
	.size	ok_amid_frame,.-ok_amid_frame

	.section .note.GNU-stack,"",@progbits
