// Intercepts JNI_CreateJavaVM, whether a program links to it or finds it with dlsym. No option is
// added for the JVM, so it prints no notice, and the program sees its own arguments.
#include <dlfcn.h>
#include <link.h>
#include <string.h>

#include "agent/session/session.h"
#include "agent/system/confinement.h"
#include "agent/system/symbols.h"
#include "jvm/start.h"

#define CREATE "JNI_CreateJavaVM"

typedef jint create_function(JavaVM **java, void **jni, void *arguments);
typedef void *lookup_function(void *handle, const char *name);

static create_function *_Atomic found_by_program;
static lookup_function *_Atomic real_dlsym;

static bool is_libjvm(const char *path)
{
	const char *slash = strrchr(path, '/');
	return !strcmp(slash ? slash + 1 : path, "libjvm.so");
}

static jint create_with(create_function *real, JavaVM **java, void **jni, void *arguments)
{
	static _Atomic bool prepared, followed;
	if (!atomic_exchange(&prepared, true))
		followed = tk_jvm_prepare(real);
	if (followed)
		tk_session.shared->runtimes.main_tid = (int32_t)tk_syscall(SYS_gettid);
	jint result = real(java, jni, arguments);
	if (result == JNI_OK && followed)
		tk_jvm_follow(*java, *jni);
	return result;
}

static jint create_as_found(JavaVM **java, void **jni, void *arguments)
{
	return create_with(found_by_program, java, jni, arguments);
}

// For a program that is linked with libjvm. This symbol's version is not the default one, so dlsym
// does not find it. That matters, as some programs look up the name to learn whether a JVM is
// loaded.
__attribute__((visibility("default"), symver(CREATE "@SUNWprivate_1.1"))) jint
tk_jvm_create_as_linked(JavaVM **java, void **jni, void *arguments)
{
	create_function *real = tk_symbol_next(CREATE);
	if (!real)
		return JNI_ERR;
	return create_with(real, java, jni, arguments);
}

// Other libraries export the name too, such as a compiler that is itself a Java program.
__attribute__((noinline)) static bool is_the_jvm(void *handle)
{
	create_function *real = real_dlsym(handle, CREATE), *first = NULL;
	Dl_info library;
	return real && TK_LIBC(dladdr)(real, &library) && is_libjvm(library.dli_fname) &&
	       (atomic_compare_exchange_strong(&found_by_program, &first, real) || first == real);
}

// The last call must be a tail call: the real dlsym chooses its search scope by its return address.
__attribute__((visibility("default"))) void *dlsym(void *handle, const char *name)
{
	if (TK_UNLIKELY(!real_dlsym))
		real_dlsym = tk_symbol_next("dlsym");
	if (!real_dlsym)
		return NULL;
	if (*name == *CREATE && !strcmp(name, CREATE) && handle != RTLD_NEXT && tk_recording() &&
	    is_the_jvm(handle))
		return create_as_found;
	return real_dlsym(handle, name);
}
