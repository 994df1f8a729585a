// Sets up the stack walker for this process's JVM, and starts the JVMTI listeners.
#include "jvm/start.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

#include "agent/stacks/runtimes.h"
#include "agent/system/symbols.h"
#include "jvm/allocations.h"
#include "jvm/bindings.h"
#include "jvm/gc_pauses.h"
#include "jvm/holders.h"
#include "jvm/monitors.h"
#include "jvm/parked.h"
#include "jvm/threads.h"
#include "jvm/waits.h"
#include "jvm/watcher.h"
#include "runtimes/hotspot/methods.h"

// Keeps stubs from being named while the table of names moves to a new recording.
static pthread_mutex_t naming = PTHREAD_MUTEX_INITIALIZER;

// Without DebugNonSafepoints, the JIT compilers keep debug information only at safepoints, so the
// time of an inlined loop is charged to whatever comes after it.
static void describe_all_code(struct tk_hotspot *hotspot)
{
	bool is_default;
	bool *flag = (bool *)tk_vm_flag(hotspot, "DebugNonSafepoints", &is_default);
	if (flag && is_default)
		*flag = true;
}

bool tk_jvm_prepare(const void *address)
{
	if (!tk_recording())
		return false;
	// The handle is never closed, so the library stays for as long as a walk may read it.
	Dl_info found_in;
	if (!tk_jvm.library && TK_LIBC(dladdr)(address, &found_in))
		tk_jvm.library = TK_LIBC(dlopen)(found_in.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
	bool is_hotspot =
		tk_jvm.library && TK_LIBC(dlsym)(tk_jvm.library, tk_runtime_hotspot.symbol);
	TK_LIBC(dlerror)();
	pthread_mutex_lock(&naming);
	struct tk_runtime *runtime =
		tk_jvm.library ? tk_runtimes_open(&tk_runtime_hotspot, address) : NULL;
	pthread_mutex_unlock(&naming);
	if (runtime) {
		tk_jvm.hotspot = (struct tk_hotspot *)runtime;
		describe_all_code(tk_jvm.hotspot);
	}
	return is_hotspot;
}

// Only stubs that share a code blob need this: the others take their blob's name.
static void name_stub(jvmtiEnv *jvmti, const char *name, const void *start, jint size)
{
	if (!name || strstr(name, "adapters") || size <= 0 ||
	    tk_vm_is_interpreter(tk_jvm.hotspot, (uintptr_t)start))
		return;
	pthread_mutex_lock(&naming);
	tk_stub_add(tk_jvm.hotspot, name, (uintptr_t)start, (uint32_t)size);
	pthread_mutex_unlock(&naming);
}

static void name_stubs(void)
{
	if (!tk_jvm.hotspot || !tk_vm_has_started(tk_jvm.hotspot))
		return;
	jvmtiEnv *jvmti =
		tk_jvm_listen(NULL, &(jvmtiEventCallbacks){.DynamicCodeGenerated = name_stub});
	if (jvmti)
		(*jvmti)->GenerateEvents(jvmti, JVMTI_EVENT_DYNAMIC_CODE_GENERATED);
}

void tk_jvm_follow(JavaVM *java, JNIEnv *jni)
{
	if ((*jni)->PushLocalFrame(jni, 32)) {
		tk_jvm_failed(jni);
		return;
	}
	// These go on listening between recordings.
	if (!tk_jvm.java) {
		tk_jvm.java = java;
		name_stubs();
		tk_jvm_threads_start(jni);
		tk_jvm_holders_start(jni);
		tk_jvm_monitors_start();
		tk_jvm_waits_start(jni);
		tk_jvm_gc_pauses_start();
		tk_jvm_allocations_start();
		tk_jvm_bindings_start(jni);
	}
	tk_jvm_parked_start();
	tk_jvm_watcher_start(jni);
	(*jni)->PopLocalFrame(jni, NULL);
}
