// The files that hold Android's Java code.
#include "formats/android/java.h"

#include "base/glob.h"

// A native library inside an APK has a path such as "base.apk!/lib/arm64-v8a/libfoo.so".
static const char *const java_paths[] = {
	"*.apk", "*.jar",  "*.dex",  "*.vdex",          "*.odex",
	"*.oat", "*.dex]", "[JIT *", "*jit_app_cache*", "*memfd:jit-*cache*",
};

bool tk_android_holds_java(const char *path)
{
	for (size_t i = 0; i < TK_COUNT(java_paths); i++)
		if (tk_glob_matches(java_paths[i], path))
			return true;
	return false;
}

tk_frame_id tk_android_java_frame(struct tk_profile *profile, tk_string_id name)
{
	struct tk_func func = {.name = name, .library = TK_NO_LIBRARY, .flags = TK_FUNC_MANAGED};
	return tk_frames_intern(&profile->frames,
				tk_frame_of(tk_funcs_intern(&profile->funcs, func)));
}
