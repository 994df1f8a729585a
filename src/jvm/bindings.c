// Registers the native methods of tokay.TokayNative as soon as any class loader loads it, so that
// the jar needs no native library. Without the agent, the jar finds them missing and does nothing.
#include "jvm/bindings.h"

#include <string.h>

#include "agent/api/runtime_labels.h"
#include "agent/stacks/stack.h"
#include "agent/system/cpu.h"
#include "agent/threads/join.h"
#include "agent/threads/markers.h"
#include "jvm/virtual_labels.h"

struct text {
	jstring string;
	char *bytes; // NULL for a null string, or if out of memory.
};

// HotSpot always returns a copy of the string, so it may be converted in place.
static struct text take(JNIEnv *jni, jstring string)
{
	char *bytes = string ? (char *)(*jni)->GetStringUTFChars(jni, string, NULL) : NULL;
	if (string && !bytes)
		tk_jvm_failed(jni);
	return (struct text){string, bytes ? tk_jvm_text(bytes) : NULL};
}

static void give_back(JNIEnv *jni, struct text text)
{
	if (text.bytes)
		(*jni)->ReleaseStringUTFChars(jni, text.string, text.bytes);
}

static jboolean is_recording(JNIEnv *jni, jclass class)
{
	return tk_jvm_is_recorded();
}

static jlong mark(JNIEnv *jni, jclass class, jstring name, jstring category, jstring text,
		  jboolean opens_span)
{
	struct text texts[] = {take(jni, name), take(jni, category), take(jni, text)};
	struct tokay_marker marker = {texts[0].bytes, texts[1].bytes, texts[2].bytes};
	uint64_t span = 0;
	if (opens_span)
		span = tk_span_open(&marker, 0);
	else
		tk_marker_write(&marker, 0);
	for (size_t i = 0; i < TK_COUNT(texts); i++)
		give_back(jni, texts[i]);
	return (jlong)span;
}

static void end_span(JNIEnv *jni, jclass class, jlong span)
{
	tk_span_close((uint64_t)span);
}

static void count(JNIEnv *jni, jclass class, jstring name, jstring unit, jboolean cumulative,
		  jdouble value)
{
	struct text own_name = take(jni, name), own_unit = take(jni, unit);
	tk_counter_write(own_name.bytes, own_unit.bytes, cumulative, value);
	give_back(jni, own_name);
	give_back(jni, own_unit);
}

// A stack address in the frame of the method that called the jar. That method may be inlined.
static uint64_t place_of_caller(void)
{
	enum {
		NATIVE_METHOD,
		JAR_METHOD,
		CALLER,
		ITS_CALLER,
		DEPTH
	};
	ucontext_t context;
	tk_context_here(&context);
	uint64_t frame_keys[DEPTH], sps[DEPTH];
	bool whole;
	if (tk_stack_walk(tk_this_thread, &context, frame_keys, sps, DEPTH, &whole) < DEPTH ||
	    !tk_frame_key_is_managed(frame_keys[CALLER]))
		return tk_this_thread->stack_high - 1;
	return sps[ITS_CALLER] - 1;
}

static jboolean push(JNIEnv *jni, jclass class, jstring name, jstring category, jboolean is_virtual)
{
	if (!tk_jvm_is_recorded() || !tk_calling_thread())
		return false;
	struct text own_name = take(jni, name), own_category = take(jni, category);
	bool pushed = !is_virtual || tk_virtual_labels_push(own_name.bytes, own_category.bytes);
	if (pushed)
		tk_label_push(own_name.bytes, own_category.bytes, NULL,
			      place_of_caller() | TK_LABEL_LOOSE);
	give_back(jni, own_name);
	give_back(jni, own_category);
	return pushed;
}

static void pop(JNIEnv *jni, jclass class, jboolean is_virtual)
{
	if (is_virtual)
		tk_virtual_labels_pop();
	tk_label_pop(TK_LABEL_LOOSE);
}

#define STRING "Ljava/lang/String;"

static const JNINativeMethod methods[] = {
	{"isRecording", "()Z", is_recording},    {"mark", "(" STRING STRING STRING "Z)J", mark},
	{"endSpan", "(J)V", end_span},           {"count", "(" STRING STRING "ZD)V", count},
	{"push", "(" STRING STRING "Z)Z", push}, {"pop", "(Z)V", pop},
};

// A shaded copy of the jar has a longer name.
static bool is_the_class(jvmtiEnv *jvmti, jclass class)
{
	static const char ending[] = "tokay/TokayNative;";
	char *signature;
	if ((*jvmti)->GetClassSignature(jvmti, class, &signature, NULL))
		return false;
	size_t length = strlen(signature);
	bool is = *signature == 'L' && length >= sizeof ending &&
		  !strcmp(signature + length - (sizeof ending - 1), ending);
	(*jvmti)->Deallocate(jvmti, (unsigned char *)signature);
	return is;
}

static void on_class(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, jclass class)
{
	if (!is_the_class(jvmti, class))
		return;
	(*jni)->RegisterNatives(jni, class, methods, TK_COUNT(methods));
	tk_jvm_failed(jni);
}

// If the class was initialised before the agent came, it found its native methods missing. Calling
// its look() makes it check again.
static void bind_loaded(jvmtiEnv *jvmti, JNIEnv *jni, jclass class)
{
	jint status;
	on_class(jvmti, jni, NULL, class);
	if ((*jvmti)->GetClassStatus(jvmti, class, &status) ||
	    !(status & JVMTI_CLASS_STATUS_INITIALIZED))
		return;
	jmethodID look = (*jni)->GetStaticMethodID(jni, class, "look", "()V");
	if (look)
		(*jni)->CallStaticVoidMethod(jni, class, look);
	tk_jvm_failed(jni);
}

void tk_jvm_bindings_start(JNIEnv *jni)
{
	jvmtiEnv *jvmti = tk_jvm_listen(NULL, &(jvmtiEventCallbacks){.ClassPrepare = on_class});
	jint class_count;
	jclass *classes;
	if (!jvmti || (*jvmti)->GetLoadedClasses(jvmti, &class_count, &classes))
		return;
	// Otherwise -Xcheck:jni complains of all these references.
	(*jni)->EnsureLocalCapacity(jni, class_count);
	tk_jvm_failed(jni);
	for (jint i = 0; i < class_count; i++)
		if (is_the_class(jvmti, classes[i]))
			bind_loaded(jvmti, jni, classes[i]);
	(*jvmti)->Deallocate(jvmti, (unsigned char *)classes);
}
