// Says what a Java thread waits for: it names monitors and java.util.concurrent's locks by their
// class, and marks pinned virtual threads and ZGC's allocation stalls.
#pragma once

#include "agent/session/thread.h"
#include "jvm/jvm.h"

void tk_jvm_waits_start(JNIEnv *jni);

// Called before and after the calling thread enters, or waits on, a monitor of this class.
void tk_jvm_waits_begin_monitor(const char class[TK_CLASS_NAME_BYTES]);
void tk_jvm_waits_end_monitor(void);

// Whether a thread's latest wait is for one of java.util.concurrent's locks. Any thread may ask.
bool tk_jvm_is_parked_on_lock(const struct tk_agent_thread *thread);
