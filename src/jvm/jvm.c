// Sets up the walker for this process's JVM, and starts the parts that listen to it.
#include "jvm/jvm.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <string.h>

#include "agent/session/modules.h"
#include "agent/session/pool.h"
#include "agent/stacks/stack.h"
#include "agent/system/cpu.h"
#include "agent/system/symbols.h"
#include "base/modified_utf8.h"
#include "hotspot/names.h"
#include "jvm/bindings.h"
#include "jvm/monitors.h"
#include "jvm/threads.h"
#include "jvm/watcher.h"

enum {
	NAME_SLOTS = TK_JAVA_NAMES_BYTES / sizeof(struct tk_slot) + 1,
};

struct walker_memory {
	struct tk_hotspot hotspot;
	struct tk_java_names names;
};

struct tk_jvm tk_jvm;

static enum tk_jvm_support support;
static pthread_mutex_t naming = PTHREAD_MUTEX_INITIALIZER;

// Takes the last slots of the shared memory, which no thread has needed. The names of an earlier
// recording are carried over, since the walker remembers their numbers.
static bool share_names(struct tk_java_names *names)
{
	if (tk_session.slot_count < tk_pool_size() + 2 * NAME_SLOTS)
		return false;
	const size_t size = NAME_SLOTS * sizeof(struct tk_slot);
	uint32_t first = tk_session.slot_count - NAME_SLOTS;
	uint64_t *table = tk_memory_map_more(tk_session.first_slot, first * sizeof(struct tk_slot),
					     size, NULL);
	bool mapped = table;
	if (mapped && names->table) {
		size_t used = (TK_JAVA_FIXED_NAMES + (size_t)names->used) * TK_JAVA_NAME_ALIGNMENT;
		memcpy(table, names->table, TK_MIN(used, (size_t)TK_JAVA_NAMES_BYTES));
		mapped = tk_memory_map_more(table, 0, size, names->table);
		tk_memory_unmap(table, size);
	} else if (mapped) {
		names->table = table;
	}
	if (mapped)
		tk_session.slot_count = tk_session.shared->jvm.names_slot = first;
	return mapped;
}

static uint64_t look_up(void *library, const char *symbol)
{
	return (uintptr_t)TK_LIBC(dlsym)(library, symbol);
}

// Without this flag, the compilers describe a method only at its safepoints, so the time of an
// inlined loop goes to whatever comes after it.
static void describe_all_code(struct tk_hotspot *hotspot)
{
	bool is_default;
	bool *flag = (bool *)tk_vm_flag(hotspot, "DebugNonSafepoints", &is_default);
	if (flag && is_default)
		*flag = true;
}

// The handle is never closed, so the library stays for as long as a walk may read it.
static enum tk_jvm_support make_walker(const void *address)
{
	const struct tk_module *library = tk_module_find((uintptr_t)address);
	Dl_info found_in;
	if (!library || !TK_LIBC(dladdr)(address, &found_in) ||
	    !(tk_jvm.library = TK_LIBC(dlopen)(found_in.dli_fname, RTLD_LAZY | RTLD_NOLOAD)))
		return TK_JVM_NO_TABLES;
	struct walker_memory *memory = tk_memory_map(sizeof *memory);
	if (!memory)
		return TK_JVM_NO_MEMORY;
	struct tk_hotspot *hotspot = &memory->hotspot;
	hotspot->names = &memory->names;
	hotspot->library_start = library->first_page;
	hotspot->library_end = library->end;
	enum tk_jvm_support found = tk_hotspot_read_layout(hotspot, look_up, tk_jvm.library);
	tk_jvm.version = (uint32_t)hotspot->layout.version;
	if (found == TK_JVM_SUPPORTED) {
		describe_all_code(hotspot);
		tk_jvm.hotspot = hotspot;
	}
	return found;
}

bool tk_jvm_prepare(const void *address)
{
	if (!tk_recording())
		return false;
	if (support == TK_JVM_NONE)
		support = make_walker(address);
	TK_LIBC(dlerror)();
	pthread_mutex_lock(&naming);
	bool walks = tk_jvm.hotspot && share_names(tk_jvm.hotspot->names);
	pthread_mutex_unlock(&naming);
	if (walks)
		tk_stack_walk_java(tk_jvm.hotspot);
	tk_session.shared->jvm.version = tk_jvm.version;
	tk_session.shared->jvm.support = tk_jvm.hotspot && !walks ? TK_JVM_NO_MEMORY : support;
	return support != TK_JVM_NO_TABLES;
}

jvmtiEnv *tk_jvm_listen(const jvmtiCapabilities *capabilities, const jvmtiEventCallbacks *callbacks)
{
	jvmtiEnv *jvmti;
	if ((*tk_jvm.java)->GetEnv(tk_jvm.java, (void **)&jvmti, JVMTI_VERSION_1_2) ||
	    (capabilities && (*jvmti)->AddCapabilities(jvmti, capabilities)) ||
	    (*jvmti)->SetEventCallbacks(jvmti, callbacks, sizeof *callbacks))
		return NULL;
	// The callbacks are in the order of their events' numbers.
	const jvmtiEventReserved *slots = (const jvmtiEventReserved *)callbacks;
	for (size_t i = 0; i < sizeof *callbacks / sizeof *slots; i++)
		if (slots[i])
			(*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE,
							   JVMTI_MIN_EVENT_TYPE_VAL + i, NULL);
	return jvmti;
}

bool tk_jvm_failed(JNIEnv *jni)
{
	bool failed = (*jni)->ExceptionCheck(jni);
	if (failed)
		(*jni)->ExceptionClear(jni);
	return failed;
}

char *tk_jvm_text(char *text)
{
	text[tk_from_modified_utf8(text, strlen(text))] = 0;
	return text;
}

// Only the stubs that share a blob need this: the others go by their blob's name.
static void name_stub(jvmtiEnv *jvmti, const char *name, const void *start, jint size)
{
	if (!name || strstr(name, "adapters") || size <= 0 ||
	    tk_vm_is_interpreter(tk_jvm.hotspot, (uintptr_t)start))
		return;
	pthread_mutex_lock(&naming);
	if (tk_jvm.hotspot->names->table)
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
		tk_jvm_monitors_start();
		tk_jvm_bindings_start(jni);
	}
	tk_jvm_watcher_start(jni);
	(*jni)->PopLocalFrame(jni, NULL);
}
