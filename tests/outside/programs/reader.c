// Spends its time in the kernel, reading zeros.
#include <fcntl.h>
#include <unistd.h>

#include "support/work.h"

FRAME static void read_zeros(int fd)
{
	static char zeros[1 << 20];
	while (cpu_ms() < 300)
		REQUIRE(read(fd, zeros, sizeof zeros) > 0);
}

int main(void)
{
	read_zeros(open("/dev/zero", O_RDONLY));
	printf("cpu %f\n", cpu_ms());
	return 0;
}
