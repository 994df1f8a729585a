// without_agent COMMAND...: is linked statically, so neither it nor the command gets the agent.
#include <unistd.h>

int main(int argc, char **argv)
{
	if (argc > 1)
		execvp(argv[1], argv + 1);
	return 127;
}
