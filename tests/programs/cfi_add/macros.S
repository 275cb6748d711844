/*
 * Frames that are built by macros, with no CFI. Each global function is void f(long rounds),
 * rounds >= 1, and keeps the System V calling convention.
 */
#define ENTRY(name) .globl name; .type name,@function; .p2align 4; name:
#define END(name) .size name,.-name
#define MIX(into, from) \
	imul	from,into; \
	add	$1,into
#define LOCALS 40 /* A comment that
		     runs on. */

#define SAVE_TWO(first, second, size) \
	push	first; /* One. */ \
	push	%second; \
	sub	$size,%rsp
#define RESTORE_TWO(first, second, size) \
	add	$size,%rsp; \
	pop	%second; \
	pop	first;
#define PASTED(name, number) \
	ENTRY(name##number) \
	SAVE_TWO(%rbx, r##number, 8*number); \
	SPIN	%r##number; \
	RESTORE_TWO(%rbx, r##number, 8*number); \
	ret; \
	END(name##number)

.macro SAVE_ALL
	.irp reg,rbx,rbp,r12
	push	%\reg
	.endr
.endm

.macro RESTORE_ALL
	.irp reg,r12,rbp,rbx
	pop	%\reg
	.endr
.endm

.macro SPIN reg
9:	imul	%rdi,\reg
	dec	%rdi
	jnz	9b
.endm

/* What it needs depends on its caller's frame, and on the register. */
.macro BORROW reg
	push	\reg
	mov	%rdi,\reg
	add	\reg,%rax
	pop	\reg
.endm

.macro WHOLE name, reg, size
	.globl	\name
	.type	\name,@function
	.p2align 4
\name:
	push	\reg
	sub	$\size,%rsp
	SPIN	\reg
	add	$\size,%rsp
	pop	\reg
	ret
	.size	\name,.-\name
.endm

.macro BEGIN name
	.globl	\name
	.p2align 5
\name:
	push	%rbp
	mov	%rsp,%rbp
.endm

	.text
ENTRY(saves_all)
	SAVE_ALL
	sub	$LOCALS,%rsp
	MIX(%rbx,
	    %rdi)
	cmp	$2,%rdi
	je	1f
	SPIN	%r12
	add	$LOCALS,%rsp
	RESTORE_ALL
	ret
1:	xor	%ebp,%ebp
	add	$LOCALS,%rsp
	RESTORE_ALL
	ret
END(saves_all)

ENTRY(deeper_first)
	sub	$24,%rsp
	SAVE_ALL
	SPIN	%rbx
	RESTORE_ALL
	add	$24,%rsp
	ret
END(deeper_first)

	WHOLE	small_frame, %rbx, 8
	WHOLE	large_frame, %r15, 4096+8

ENTRY(borrows)
	BORROW	%r13
	BORROW	%r14
	SPIN	%rax
	ret
END(borrows)

	BEGIN	borrows_when_realigned
	and	$-32,%rsp
	push	%r13
	BORROW	%rcx
	SPIN	%r13
	pop	%r13
	leave
	ret

	BEGIN	pushes_on_one_line
	push	%rbx; push %r12
	SPIN	%rbx
	pop	%r12; pop %rbx
	pop	%rbp
	ret

ENTRY(defined_frame)
	SAVE_TWO(%rbp, r14, 24)
	SPIN	%rbp
	RESTORE_TWO(%rbp, r14, 24)
	ret
END(defined_frame)

PASTED(pasted, 12)
PASTED(pasted, 13)

ENTRY(repeats)
	.rept 3
	push	%rdi
	.endr
	SPIN	%rax
	.rept 3
	pop	%rdi
	.endr
	rep
	ret
END(repeats)

	.section .note.GNU-stack,"",@progbits
