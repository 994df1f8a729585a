// The tokay program. The rest of the command line is a library, so that tests can link it.
#include "cli/dispatch.h"

int main(int argc, char **argv)
{
	return tk_dispatch(argc, argv);
}
