// Writes a recording of threads that take one lock in turn: convoy THREADS HAND_OVERS OUT
//
// Each holds it for ten samples. Every wait leads through all the other threads, which is the
// longest chain that there can be.
#include <stdio.h>

#include "store/store.h"
#include "support/made_waits.h"

enum {
	HELD_MS = 10,
};

int main(int argc, char **argv)
{
	if (argc != 4)
		return 2;
	int threads = (int)strtol(argv[1], NULL, 10), turns = (int)strtol(argv[2], NULL, 10);
	TK_AUTO(profile) struct tk_profile *profile = new_recording();
	made_process(profile, "convoy", NOBODY, 0, turns * HELD_MS);
	for (int i = 1; i < threads; i++)
		made_thread(profile, "worker", 0, turns * HELD_MS);
	uint32_t lock = made_object(profile, TK_WAIT_MUTEX, 1, "table", NOBODY);
	for (int turn = 0; turn < turns; turn++) {
		uint32_t thread = (uint32_t)(turn % threads);
		if (turn)
			wait_for(profile, thread, TK_MAX(turn - threads + 1, 0) * HELD_MS,
				 turn * HELD_MS, "main lock", lock,
				 (uint32_t)((turn - 1) % threads), "main unlock");
		spend(profile, thread, turn * HELD_MS, (turn + 1) * HELD_MS, TK_RUNNING,
		      "main update");
	}
	TK_AUTO(buffer) struct tk_buffer bytes = {0};
	if (tk_profile_finish(profile) || tk_store_save(profile, TK_STORE_ZSTD, &bytes))
		return 1;
	FILE *file = fopen(argv[3], "w");
	return !file || fwrite(bytes.data, 1, bytes.size, file) != bytes.size || fclose(file);
}
