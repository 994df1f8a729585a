// The native methods of Places.java.
#include <jni.h>

static volatile long sink;

__attribute__((noinline)) static void native_spin(void)
{
	for (int i = 0; i < 200000; i++)
		sink += i;
}

__attribute__((noinline)) static void call_back(JNIEnv *jni, jclass class)
{
	(*jni)->CallStaticVoidMethod(jni, class,
				     (*jni)->GetStaticMethodID(jni, class, "calledBack", "()V"));
	(*jni)->ExceptionCheck(jni);
	sink++;
}

JNIEXPORT void Java_Places_down(JNIEnv *jni, jclass class)
{
	native_spin();
	call_back(jni, class);
	sink++;
}

// It has no unwind table and no frame pointer, and no way out that can be read from its code.
__asm__(".text\n"
	".globl Java_Places_withoutTables\n"
	".type Java_Places_withoutTables, @function\n"
	"Java_Places_withoutTables:\n"
	"mov %rsp, %rsi\n"
	"mov %rbp, %rdi\n"
	"xor %ebp, %ebp\n"
	"push %rbp\n"
	"mov $1000000, %ecx\n"
	"1: dec %ecx\n"
	"jnz 1b\n"
	"mov %rdi, %rbp\n"
	"mov %rsi, %rsp\n"
	"ret\n"
	".size Java_Places_withoutTables, . - Java_Places_withoutTables\n");
