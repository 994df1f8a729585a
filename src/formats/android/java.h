// Tells Android's Java methods from native functions, in profiles that give each frame a file.
#pragma once

#include "profile/profile.h"

// Whether the code in that file, or anonymous mapping, is of Java methods.
bool tk_android_holds_java(const char *path);

// It has no library: a method is one function whether it was interpreted, compiled ahead of time or
// compiled while running, although each has its code in another file.
tk_frame_id tk_android_java_frame(struct tk_profile *profile, tk_string_id name);
