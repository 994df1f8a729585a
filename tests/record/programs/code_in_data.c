// Has read-only data that looks like a call of rt_sigaction, and enough of it that the agent
// searches the program's file.
#include "support/work.h"

__attribute__((used)) static const unsigned char data[200000] = {
	[1000] = 0x90, 0x90, 0xb8, 13, 0, 0, 0, 0x0f, 0x05,
};

int main(void)
{
	for (int i = 0; i < 1000; i++)
		spin_briefly();
	return 0;
}
