// Finds, in /proc, the threads and children that recorded processes have gained and lost. Where
// agents or perf records report these, it only makes up for what they missed.
#pragma once

#include "record/model/recording.h"

// The processes that exist now are never taken for new children.
void tk_proc_scan_create(struct tk_recording *recording);
void tk_proc_scan_destroy(struct tk_recording *recording);

// Makes the next scan a full one, and due at once.
void tk_proc_scan_request(struct tk_recording *recording);

// Some process has gained a thread, which its agent may not know of.
void tk_proc_scan_note_thread(struct tk_recording *recording);

// Takes the lists, if that is due. Read the other sources next, and then apply the lists.
bool tk_proc_scan_list(struct tk_recording *recording);
void tk_proc_scan_apply(struct tk_recording *recording);
