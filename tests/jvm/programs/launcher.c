// Finds JNI_CreateJavaVM in the library that it is given, as the java command does.
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv)
{
	printf("loaded %d\n", dlsym(RTLD_DEFAULT, "JNI_CreateJavaVM") != NULL);
	int (*create)(void **, void **, void *) =
		dlsym(dlopen(argv[1], RTLD_NOW), "JNI_CreateJavaVM");
	void *java, *jni;
	return create(&java, &jni, NULL);
}
