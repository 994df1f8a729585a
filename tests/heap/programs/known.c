// known TOTAL: for each of five sizes, leaks TOTAL bytes, holds as many for a while, and churns
// through as many, or through two blocks if that is more. It prints each function's bytes.
#include <stdio.h>
#include <stdlib.h>

#include "heap/programs/site.h"

static size_t total;

static size_t count_of(size_t size)
{
	return total / size < 2 ? 2 : total / size;
}

static void *chain(void *last, void **block)
{
	*block = last;
	KEEP(block);
	return block;
}

#define SITES(size)                                                    \
	SITE void leak_##size(void)                                    \
	{                                                              \
		for (size_t i = 0; i < count_of(size); i++)            \
			KEEP(malloc(size));                            \
		printf("%s %zu\n", __func__, count_of(size) * (size)); \
	}                                                              \
	SITE void *hold_##size(void *last)                             \
	{                                                              \
		for (size_t i = 0; i < count_of(size); i++)            \
			last = chain(last, malloc(size));              \
		printf("%s %zu\n", __func__, count_of(size) * (size)); \
		return last;                                           \
	}                                                              \
	SITE void churn_##size(void)                                   \
	{                                                              \
		for (size_t i = 0; i < count_of(size); i++)            \
			free(chain(NULL, malloc(size)));               \
		printf("%s %zu\n", __func__, count_of(size) * (size)); \
	}
#define EACH_SIZE(X) X(16) X(200) X(4096) X(100000) X(67108864)
EACH_SIZE(SITES)

#define LEAK(size) leak_##size();
#define HOLD(size) held = hold_##size(held);
#define CHURN(size) churn_##size();

int main(int argc, char **argv)
{
	static char buffer[BUFSIZ];
	setbuf(stdout, buffer);
	total = strtoul(argv[1], NULL, 0);
	EACH_SIZE(LEAK)
	void **held = NULL;
	EACH_SIZE(HOLD)
	for (void **next; held; held = next) {
		next = *held;
		free(held);
	}
	EACH_SIZE(CHURN)
	return 0;
}
