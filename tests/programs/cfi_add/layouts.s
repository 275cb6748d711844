# Ways to lay out code, in Intel syntax, with no CFI. Each global function is void f(long rounds),
# rounds >= 1, and keeps the System V calling convention.
    .intel_syntax noprefix
    .text
    .equ FRAME, 24

# Data between functions, which happens to read as `push rbp; ret`.
constants:
    .byte 0x55, 0xc3
    .quad 0x0123456789abcdef

    .globl spelt_as_bytes
spelt_as_bytes:
    .byte 0xf3, 0x0f, 0x1e, 0xfa
    .byte 0x53
    .byte 0x41
    push rsp
1:  imul rbx, rdi
    add r12, qword ptr [rip + constants]
    dec rdi
    jnz 1b
    pop r12
    .byte 0x5b
    .byte 0xf3, 0xc3

    .globl calls_private
    .type calls_private, @function
calls_private:
    push rbx
    sub rsp, FRAME
    call overwrites_rbx
    call .Linner
    add rsp, FRAME
    pop rbx
    ret
.Linner:
    push r12
    mov r12, rax
    pop r12
    ret
    .size calls_private, . - calls_private

overwrites_rbx:
    imul rbx, rdi
    dec rdi
    jnz overwrites_rbx
    ret

    .globl jumps_with_frame
    .type jumps_with_frame, @function
jumps_with_frame:
    push r15
    mov r15, rdi
    jmp shared_tail
    .size jumps_with_frame, . - jumps_with_frame

    .section .text.other, "ax", @progbits
    .type shared_tail, @function
shared_tail:
    imul rax, r15
    dec r15
    jnz shared_tail
    pop r15
    ret
    .size shared_tail, . - shared_tail

    .text
    .globl switches_section
    .type switches_section, @function
switches_section:
    sub rsp, FRAME + 32
    .pushsection .rodata
    .quad 1
    .popsection
    .p2align 4
1:  imul rax, rdi
    dec rdi
    jnz 1b
    add rsp, FRAME + 32
    ret
    .size switches_section, . - switches_section

    .section .note.GNU-stack, "", @progbits
