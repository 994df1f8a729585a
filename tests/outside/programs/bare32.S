// A 32-bit program that needs no library: it counts down, and exits with status 0.
	.globl _start
_start:	movl $400000000, %ecx
1:	decl %ecx
	jnz 1b
	movl $1, %eax
	xorl %ebx, %ebx
	int $0x80
