// Functions in assembly that are hostile to an unwinder.
#include "assembly.h"

#define FUNCTION(name, body)                                                                \
	__asm__(".text; .globl " #name "; .type " #name ", @function\n" #name ":" body "\n" \
		".size " #name ", . - " #name)
#define WITH_TABLE(name, body) FUNCTION(name, ".cfi_startproc;" body "; .cfi_endproc")

FUNCTION(no_table, "push %rbp; mov %rsi, %rbp; call *%rdi; pop %rbp; ret");

FUNCTION(inscrutable, "push %rbp; push %rbx; mov %rsp, %rbx; push %rax; mov %rsi, %rbp;"
		      "call *%rdi; mov %rbx, %rsp; pop %rbx; pop %rbp; ret");

FUNCTION(inscrutable_with_frame_pointer,
	 "push %rbp; mov %rsp, %rbp; call *%rdi; mov %rbp, %rax; mov %rax, %rsp; pop %rbp; ret");

WITH_TABLE(wrong_table, "push %rsi; call *%rdi; pop %rsi; ret");

WITH_TABLE(circular_table, "push %rax; .cfi_def_cfa_offset 0; call *%rdi; pop %rax; ret");

// DW_CFA_def_cfa_expression: DW_OP_skip -3
WITH_TABLE(endless_table,
	   "push %rax; .cfi_escape 0x0f, 3, 0x2f, 0xfd, 0xff; call *%rdi; pop %rax; ret");

WITH_TABLE(realigned_from_r12, "push %r12; .cfi_def_cfa_offset 16; .cfi_offset r12, -16;"
			       "mov %rsp, %r12; .cfi_def_cfa_register r12;"
			       "and $-256, %rsp; call *%rdi;"
			       "mov %r12, %rsp; .cfi_def_cfa_register rsp;"
			       "pop %r12; .cfi_def_cfa_offset 8; ret");

FUNCTION(generated_start, "push %rbp; mov %rsp, %rbp; call *%rdi; pop %rbp; ret;"
			  ".globl generated_end; generated_end:");
