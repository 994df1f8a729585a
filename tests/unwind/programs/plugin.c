// A library whose builds differ only in a function's name and the size of its frame, so that each
// loads where the other was, with other rules for the same addresses.
#define KEEP(value) __asm__ volatile("" : : "r"(value) : "memory")

__attribute__((noinline)) static void NAME(void (*callback)(void))
{
	char bytes[FRAME_SIZE];
	KEEP(bytes);
	callback();
	KEEP(bytes);
}

__attribute__((visibility("default"))) void plugin_run(void (*callback)(void))
{
	NAME(callback);
	KEEP(callback);
}
