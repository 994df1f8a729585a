// Finds clock_gettime in the vDSO.
#include "agent/system/clock.h"
#include "wire/time_namespace.h"

#include <elf.h>
#include <string.h>
#include <sys/auxv.h>

static int read_clock_slowly(clockid_t clock, struct timespec *out)
{
	return (int)tk_syscall(SYS_clock_gettime, clock, out);
}

int (*tk_read_clock)(clockid_t clock, struct timespec *out) = read_clock_slowly;

// The vDSO is mapped whole, section headers and all, and its addresses are its file offsets.
void tk_clock_init(void)
{
	const char *vdso = (const char *)getauxval(AT_SYSINFO_EHDR);
	if (!vdso)
		return;
	const Elf64_Ehdr *header = (const Elf64_Ehdr *)vdso;
	const Elf64_Shdr *sections = (const Elf64_Shdr *)(vdso + header->e_shoff);
	for (size_t i = 0; i < header->e_shnum; i++) {
		if (sections[i].sh_type != SHT_DYNSYM ||
		    sections[i].sh_addr != sections[i].sh_offset)
			continue;
		const Elf64_Sym *symbols = (const Elf64_Sym *)(vdso + sections[i].sh_offset);
		const char *names = vdso + sections[sections[i].sh_link].sh_offset;
		for (size_t k = 0; k < sections[i].sh_size / sizeof *symbols; k++)
			if (!strcmp(names + symbols[k].st_name, "__vdso_clock_gettime"))
				tk_read_clock = (void *)(vdso + symbols[k].st_value);
	}
}

int64_t tk_clock_offset_ns;

void tk_clock_read_namespace(void)
{
	int saved_errno = errno;
	tk_time_namespace_offset(&tk_clock_offset_ns);
	errno = saved_errno;
}

TK_INTERCEPT void tk_clock_avoid_vdso(void)
{
	tk_read_clock = read_clock_slowly;
}
