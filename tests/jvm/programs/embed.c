// Starts a JVM through the libjvm that it is linked with, and runs the main method of a class.
#include <jni.h>
#include <stdio.h>

__attribute__((noinline)) static int run_java(char *class_path, const char *name)
{
	JavaVMOption option = {class_path};
	JavaVMInitArgs arguments = {JNI_VERSION_10, 1, &option};
	JavaVM *java;
	JNIEnv *jni;
	if (JNI_CreateJavaVM(&java, (void **)&jni, &arguments))
		return 1;
	jclass class = (*jni)->FindClass(jni, name);
	jobject none =
		(*jni)->NewObjectArray(jni, 0, (*jni)->FindClass(jni, "java/lang/String"), NULL);
	(*jni)->CallStaticVoidMethod(
		jni, class, (*jni)->GetStaticMethodID(jni, class, "main", "([Ljava/lang/String;)V"),
		none);
	return (*java)->DestroyJavaVM(java) != JNI_OK;
}

int main(int argc, char **argv)
{
	return argc != 3 || run_java(argv[1], argv[2]);
}
