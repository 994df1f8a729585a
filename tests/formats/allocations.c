// Leaks blocks in one function and frees them in another, on two threads in turn.
#include <pthread.h>
#include <stdlib.h>

enum {
	BLOCKS = 500,
	LEAKED_BYTES = 4096,
	CHURNED_BYTES = 20000,
};

static void *volatile block;

__attribute__((noinline)) static void leak(void)
{
	for (int i = 0; i < BLOCKS; i++)
		block = malloc(LEAKED_BYTES);
}

__attribute__((noinline)) static void churn(void)
{
	for (int i = 0; i < BLOCKS; i++) {
		block = malloc(CHURNED_BYTES);
		free(block);
	}
}

static void *work(void *unused)
{
	leak();
	churn();
	return NULL;
}

int main(void)
{
	pthread_t thread;
	work(NULL);
	return pthread_create(&thread, NULL, work, NULL) || pthread_join(thread, NULL);
}
