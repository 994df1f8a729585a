// Pops a virtual thread's labels off its carrier when it unmounts, and pushes them on the next
// carrier. These callbacks slow every switch, so they stay disabled until a virtual thread first
// pushes a label.
#include "jvm/virtual_labels.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "agent/api/runtime_labels.h"
#include "agent/session/thread.h"
#include "agent/stacks/labels.h"
#include "agent/system/symbols.h"
#include "jvm/jvm.h"

// A thread's local storage points to its innermost label.
struct label {
	struct label *outer;
	struct label *inner;
	struct tk_label_text text;
};

static jvmtiEnv *labels_jvmti;
// How many of the carrier's labels are those of the virtual thread that it runs.
static __thread uint32_t carried __attribute__((tls_model("initial-exec")));

static struct label *innermost(jvmtiEnv *jvmti)
{
	void *label = NULL;
	(*jvmti)->GetThreadLocalStorage(jvmti, NULL, &label);
	return label;
}

static void on_unmount(jvmtiEnv *jvmti, ...)
{
	for (; carried; carried--)
		tk_label_pop(TK_LABEL_LOOSE);
}

// The thread's frames have moved, and most are still in the heap, so its labels are placed at the
// root of the stack.
static void on_mount(jvmtiEnv *jvmti, ...)
{
	on_unmount(jvmti);
	struct label *label = tk_this_thread ? innermost(jvmti) : NULL;
	while (label && label->outer)
		label = label->outer;
	for (; label; label = label->inner, carried++) {
		const char *category = label->text.bytes, *name = category + strlen(category) + 1;
		tk_label_push(name, category, NULL,
			      (tk_this_thread->stack_high - 1) | TK_LABEL_LOOSE);
	}
}

static void listen_to_switches(void)
{
	labels_jvmti = tk_jvm_listen_to_switches(on_mount, on_unmount, NULL);
	if (labels_jvmti)
		tk_jvm_enable_switches(labels_jvmti, true);
}

bool tk_virtual_labels_push(const char *name, const char *category)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	TK_LIBC(pthread_once)(&once, listen_to_switches);
	jvmtiEnv *jvmti = labels_jvmti;
	struct label *label = jvmti ? malloc(sizeof *label) : NULL;
	if (!label)
		return false;
	*label = (struct label){.outer = innermost(jvmti)};
	tk_label_text_set(&label->text, name, category, NULL);
	if ((*jvmti)->SetThreadLocalStorage(jvmti, NULL, label)) {
		free(label);
		return false;
	}
	if (label->outer)
		label->outer->inner = label;
	carried++;
	return true;
}

void tk_virtual_labels_pop(void)
{
	struct label *label = innermost(labels_jvmti);
	if (!label)
		return;
	(*labels_jvmti)->SetThreadLocalStorage(labels_jvmti, NULL, label->outer);
	if (label->outer)
		label->outer->inner = NULL;
	free(label);
	carried -= carried > 0;
}
