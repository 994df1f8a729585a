// Reads VMStructs, the exported tables in which HotSpot describes its own structures.
#pragma once

#include "runtimes/hotspot/vm.h"

// Fills in `vm->layout`, or else `vm->runtime.problem`. It may be called as soon as libjvm is
// loaded.
enum tk_runtime_state tk_hotspot_read_layout(struct tk_hotspot *vm);
