// The entry point that a running JVM calls when the recorder has asked it to load the agent.
#include "runtimes/hotspot/attach.h"
#include "agent/api/link.h"
#include "agent/lifecycle/late.h"
#include "jvm/start.h"

// The options are the recorder's settings.
__attribute__((visibility("default"))) jint Agent_OnAttach(JavaVM *java, char *options,
							   void *reserved)
{
	struct tk_settings settings;
	JNIEnv *jni;
	if (!options || !tk_settings_decode(options, &settings) ||
	    (*java)->GetEnv(java, (void **)&jni, JNI_VERSION_1_6))
		return TK_ATTACH_FAILED;
	tk_link_find_library();
	enum tk_late_result result = tk_late_start(&settings, false);
	if (result != TK_LATE_STARTED)
		return result == TK_LATE_BUSY ? TK_ATTACH_BUSY : TK_ATTACH_FAILED;
	if (tk_jvm_prepare(__builtin_return_address(0)))
		tk_jvm_follow(java, jni);
	return TK_ATTACH_STARTED;
}
