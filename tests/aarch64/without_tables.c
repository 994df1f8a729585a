// Built with neither unwind tables nor frame pointers.
#include "aarch64/calls.h"

FRAME static void leaf(void)
{
	volatile char room[40];
	for (unsigned i = 0; i < 3; i++)
		room[i] = 0;
	(void)room;
}

FRAME static void inner(void (*function)(void))
{
	ENTER;
	volatile char room[5000];
	room[noted_count] = 0;
	for (unsigned i = 0; i < noted_count % 2 + 1; i++)
		leaf();
	function();
	(void)room;
	LEAVE;
}

FRAME void without_tables(void (*function)(void))
{
	ENTER;
	inner(function);
	LEAVE;
}
