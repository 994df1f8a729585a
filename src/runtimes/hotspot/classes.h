// Finds classes of the JDK, with their fields and methods, in HotSpot's metadata. It needs
// `vm->describes_continuations`. Each function gives 0 if there is no such thing.
#pragma once

#include "runtimes/hotspot/vm.h"

// A class of the boot loader, which is never unloaded, by a name such as "java/lang/Thread".
uint64_t tk_boot_class(struct tk_hotspot *vm, const char *name);

// The offset, in an object, of a field that `class` itself declares.
uint32_t tk_class_field_offset(struct tk_hotspot *vm, uint64_t class, const char *name);

uint64_t tk_class_method(struct tk_hotspot *vm, uint64_t class, const char *name);
