// A JVM that is not HotSpot, and does nothing but use some time.
#include <time.h>

int JNI_CreateJavaVM(void **java, void **jni, void *arguments)
{
	for (volatile long i = 0; i % 100000 || clock() < CLOCKS_PER_SEC / 10;)
		i++;
	return 0;
}
