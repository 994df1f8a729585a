// The way from a trampoline into the agent and back, on AArch64. agent/cpu.h describes each function.
#if defined(__aarch64__)

// Offsets in struct tk_syscall and struct tk_trampoline.
#define CALL_NUMBER 48
#define CALL_X(n) (56 + 8 * ((n) - 6))
#define CALL_FLAGS 256
#define CALL_TRAMPOLINE 264
#define CALL_PC 272
#define CALL_SP 280
#define CALL_BYTES 288
#define MAKE_CALL 8

#define SET_MASK 2 // SIG_SETMASK

#include <sys/syscall.h>

#include "agent/syscalls/function.inc"

.macro pairs operation
	\operation x0, x1, [sp, 0]
	\operation x2, x3, [sp, 16]
	\operation x4, x5, [sp, 32]
	\operation x6, x7, [sp, CALL_X(6)]
	\operation x8, x9, [sp, CALL_X(8)]
	\operation x10, x11, [sp, CALL_X(10)]
	\operation x12, x13, [sp, CALL_X(12)]
	\operation x14, x15, [sp, CALL_X(14)]
	\operation x17, x18, [sp, CALL_X(17)]
	\operation x19, x20, [sp, CALL_X(19)]
	\operation x21, x22, [sp, CALL_X(21)]
	\operation x23, x24, [sp, CALL_X(23)]
	\operation x25, x26, [sp, CALL_X(25)]
	\operation x27, x28, [sp, CALL_X(27)]
.endm

.macro vectors operation
	mov x9, sp
	\operation {v0.16b-v3.16b}, [x9], 64
	\operation {v4.16b-v7.16b}, [x9], 64
	\operation {v8.16b-v11.16b}, [x9], 64
	\operation {v12.16b-v15.16b}, [x9], 64
	\operation {v16.16b-v19.16b}, [x9], 64
	\operation {v20.16b-v23.16b}, [x9], 64
	\operation {v24.16b-v27.16b}, [x9], 64
	\operation {v28.16b-v31.16b}, [x9], 64
.endm

	.section tk_intercept, "ax", %progbits

// x16 holds the trampoline, and the program's x16 and x30 are on the stack. A frame has only one
// return address, and the caller's may be in x30, so walks end here.
function tk_syscall_entry
	.cfi_undefined x30
	sub sp, sp, CALL_BYTES
	pairs stp
	str x8, [sp, CALL_NUMBER]
	ldp x0, x1, [sp, CALL_BYTES]
	str x0, [sp, CALL_X(16)]
	stp x29, x1, [sp, CALL_X(29)]
	mrs x0, nzcv
	stp x0, x16, [sp, CALL_FLAGS]
	ldr x0, [x16]
	add x1, sp, CALL_BYTES + 16
	stp x0, x1, [sp, CALL_PC]
	mov x0, sp
	bl tk_syscall_dispatch
.Lleave:
	ldp x1, x16, [sp, CALL_FLAGS]
	ldp x30, x2, [x16, MAKE_CALL]
	tbz w0, 0, 1f
	mov x30, x2
	ldr x0, [sp, CALL_NUMBER]
	str x0, [sp]
1:	msr nzcv, x1
	ldr x16, [sp, CALL_SP]
	ldr x0, [sp, CALL_X(16)]
	ldp x29, x1, [sp, CALL_X(29)]
	stp x0, x1, [x16, -16]!
	pairs ldp
	mov sp, x16
	ret
end tk_syscall_entry

function tk_syscall_leave
	.cfi_undefined x30
	mov x1, x0
	// The stack pointer must stay aligned, which `call` need not be.
	sub sp, sp, CALL_BYTES
	mov x2, 0
1:	ldr x3, [x1, x2]
	str x3, [sp, x2]
	add x2, x2, 8
	cmp x2, CALL_BYTES
	b.ne 1b
	mov w0, 1
	b .Lleave
end tk_syscall_leave

function tk_syscall_clone
	mov x9, x0
	mov x10, x1
	mov x11, x2
	mov x12, sp
	ldr x8, [x9, CALL_NUMBER]
	ldp x0, x1, [x9]
	ldp x2, x3, [x9, 16]
	ldp x4, x5, [x9, 32]
	svc 0
	cbnz x0, 1f
	mov x1, sp
	cbnz x10, 2f
	cmp x1, x12
	b.eq 1f
	str x1, [x9, CALL_SP]
	mov sp, x12
1:	str x0, [x9, CALL_NUMBER]
	ret
2:	.cfi_undefined x30
	sub sp, sp, 16
	mov x0, x11
	blr x10
	udf 0
end tk_syscall_clone

// A function that guards its entry may be jumped to only through x16 or x17.
function tk_set_mask_and_enter
	hint 34 // bti c
	stp x0, x1, [sp, -48]!
	.cfi_adjust_cfa_offset 48
	stp x2, x3, [sp, 16]
	str x4, [sp, 32]
	mov x0, SET_MASK
	add x1, sp, 32
	mov x2, 0
	mov x3, 8
	mov x8, SYS_rt_sigprocmask
	svc 0
	ldp x2, x16, [sp, 16]
	ldp x0, x1, [sp], 48
	.cfi_adjust_cfa_offset -48
	br x16
end tk_set_mask_and_enter

function tk_call_keeping_registers
	stp x29, x30, [sp, -16]!
	.cfi_adjust_cfa_offset 16
	.cfi_rel_offset x29, 0
	.cfi_rel_offset x30, 8
	mov x29, sp
	.cfi_def_cfa_register x29
	cmp x0, 0
	csel x0, x29, x0, eq
	sub x0, x0, 32 * 16
	and sp, x0, -16
	vectors st1
	mov x0, x2
	blr x1
	vectors ld1
	mov sp, x29
	ldp x29, x30, [sp], 16
	.cfi_def_cfa sp, 0
	.cfi_restore x29
	.cfi_restore x30
	ret
end tk_call_keeping_registers

#endif
	.section .note.GNU-stack, "", %progbits
