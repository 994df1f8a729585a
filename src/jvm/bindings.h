// The native methods of tokay.jar.
#pragma once

#include "jvm/jvm.h"

void tk_jvm_bindings_start(JNIEnv *jni);
