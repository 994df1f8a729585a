// Does a fixed amount of work under argv[1] frames, each of which is slow to walk.
#include "support/work.h"

FRAME void work(void)
{
	for (int i = 0; i < 4000; i++)
		spin_briefly();
}

// Its table is long, and ends in an expression (%rsp + 16), which no cache of rules can hold.
void descend(long depth);
__asm__(".pushsection .text\n"
	".type descend, @function; descend: .cfi_startproc\n"
	"push %rax\n"
	".rept 4000; .cfi_escape 0x0e, 16; .endr; .cfi_escape 0x0f, 2, 0x77, 16\n"
	"dec %rdi; jz 1f; call descend; jmp 2f\n"
	"1: call work\n"
	"2: pop %rax; .cfi_def_cfa %rsp, 8; ret\n"
	".cfi_endproc; .size descend, . - descend\n"
	".popsection\n");

int main(int argc, char **argv)
{
	descend(strtol(argv[1], NULL, 10));
	return 0;
}
