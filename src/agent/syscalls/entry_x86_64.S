// The way from a trampoline into the agent and back, on x86-64. agent/cpu.h describes each function.
#if defined(__x86_64__)

#define RED_ZONE 128
// Offsets in struct tk_syscall and struct tk_trampoline.
#define CALL_NUMBER 48
#define CALL_RBP 64
#define CALL_TRAMPOLINE 112
#define CALL_SP 128
#define MAKE_CALL 8
#define AFTER_CALL 16
// The direction and alignment-check flags, which compiled code expects to be clear.
#define AWKWARD_FLAGS 0x40400
// x87, SSE, AVX and AVX-512: all that libc's string functions may use.
#define VECTOR_STATE 0xe7
#define VECTOR_BYTES 2688

#define SET_MASK 2 // SIG_SETMASK

#include <sys/syscall.h>

#include "agent/syscalls/function.inc"

.macro save register
	push \register
	.cfi_adjust_cfa_offset 8
.endm

.macro restore register
	pop \register
	.cfi_adjust_cfa_offset -8
.endm

	.section tk_intercept, "ax", @progbits

// r11 holds the trampoline, and rcx the address after the program's own instruction. To an
// unwinder, it is as if a signal had come there: a return address would have to follow a call.
function tk_syscall_entry
	.cfi_signal_frame
	.cfi_def_cfa %rsp, 0
	.cfi_register %rip, %rcx
	lea -RED_ZONE-8(%rsp), %rsp
	.cfi_adjust_cfa_offset RED_ZONE+8
	save %rcx
	.cfi_rel_offset %rip, 0
	lea RED_ZONE+16(%rsp), %rcx
	mov %rcx, 8(%rsp)
	save %r11
	pushf
	.cfi_adjust_cfa_offset 8
	.irp register, %r15, %r14, %r13, %r12, %rbp, %rbx, %rax, %r9, %r8, %r10, %rdx, %rsi, %rdi
	save \register
	.endr
	// A walk from outside the process has no other way to learn it.
	.cfi_rel_offset %rbp, CALL_RBP
	testl $AWKWARD_FLAGS, CALL_TRAMPOLINE-8(%rsp)
	jz 1f
	save $2
	popf
	.cfi_adjust_cfa_offset -8
1:	mov %rsp, %rdi
	call tk_syscall_dispatch
.Lleave:
	mov CALL_TRAMPOLINE(%rsp), %r11
	test %al, %al
	mov MAKE_CALL(%r11), %rcx
	cmovnz AFTER_CALL(%r11), %rcx
	mov %rcx, %r11
	.cfi_restore %rbp
	.irp register, %rdi, %rsi, %rdx, %r10, %r8, %r9, %rax, %rbx, %rbp, %r12, %r13, %r14, %r15
	restore \register
	.endr
	popf
	.cfi_adjust_cfa_offset -8
	mov 8(%rsp), %rcx
	.cfi_register %rip, %rcx
	mov 16(%rsp), %rsp
	.cfi_def_cfa %rsp, 0
	jmp *%r11
end tk_syscall_entry

function tk_syscall_leave
	.cfi_undefined %rip
	mov %rdi, %rsp
	mov $1, %al
	jmp .Lleave
end tk_syscall_leave

function tk_syscall_clone
	.irp register, %rbx, %rbp, %r12, %r13
	save \register
	.cfi_rel_offset \register, 0
	.endr
	mov %rdi, %rbx
	mov %rsi, %r12
	mov %rdx, %r13
	mov %rsp, %rbp
	.cfi_def_cfa_register %rbp
	mov CALL_NUMBER(%rbx), %rax
	mov 0(%rbx), %rdi
	mov 8(%rbx), %rsi
	mov 16(%rbx), %rdx
	mov 24(%rbx), %r10
	mov 32(%rbx), %r8
	mov 40(%rbx), %r9
	syscall
	test %rax, %rax
	jnz 1f
	test %r12, %r12
	jnz 2f
	cmp %rsp, %rbp
	je 1f
	mov %rsp, CALL_SP(%rbx)
	mov %rbp, %rsp
1:	.cfi_def_cfa_register %rsp
	mov %rax, CALL_NUMBER(%rbx)
	.irp register, %r13, %r12, %rbp, %rbx
	restore \register
	.cfi_restore \register
	.endr
	ret
2:	.cfi_undefined %rip
	mov %r13, %rdi
	mov %rsp, %rsi
	sub $RED_ZONE, %rsp
	and $-16, %rsp
	call *%r12
	ud2
end tk_syscall_clone

function tk_set_mask_and_enter
	.irp register, %rdi, %rsi, %rdx, %rcx, %r8
	save \register
	.endr
	mov $SET_MASK, %edi
	mov %rsp, %rsi
	xor %edx, %edx
	mov $8, %r10d
	mov $SYS_rt_sigprocmask, %eax
	syscall
	.irp register, %r8, %rcx, %rdx, %rsi, %rdi
	restore \register
	.endr
	jmp *%rcx
end tk_set_mask_and_enter

function tk_call_keeping_registers
	save %rbp
	.cfi_rel_offset %rbp, 0
	mov %rsp, %rbp
	.cfi_def_cfa_register %rbp
	test %rdi, %rdi
	cmovz %rsp, %rdi
	sub $VECTOR_BYTES, %rdi
	and $-64, %rdi
	mov %rdi, %rsp
	mov %rdx, %rdi
	cmpb $0, tk_has_xsave(%rip)
	je 1f
	// XSAVE leaves most of its header as it finds it, and XRSTOR wants that to be zero.
	xor %edx, %edx
	.irp offset, 512, 520, 528, 536, 544, 552, 560, 568
	mov %rdx, \offset(%rsp)
	.endr
	mov $VECTOR_STATE, %eax
	xsave64 (%rsp)
	call *%rsi
	xor %edx, %edx
	mov $VECTOR_STATE, %eax
	xrstor64 (%rsp)
	jmp 2f
1:	fxsave64 (%rsp)
	call *%rsi
	fxrstor64 (%rsp)
2:	leave
	.cfi_def_cfa %rsp, 8
	.cfi_restore %rbp
	ret
end tk_call_keeping_registers

#endif
	.section .note.GNU-stack, "", %progbits
