// Functions in assembly that are hostile to an unwinder. Each calls `callback` once.
#pragma once

// With no table. `junk` is in the frame pointer during the call.
void no_table(void (*callback)(void), unsigned long junk);
// With no table, and code that cannot be read to its return.
void inscrutable(void (*callback)(void), unsigned long junk);
void inscrutable_with_frame_pointer(void (*callback)(void), unsigned long unused);
// Its table says that `junk` is its return address.
void wrong_table(void (*callback)(void), unsigned long junk);
// Its table says that it is its own caller.
void circular_table(void (*callback)(void), unsigned long unused);
// Its table has an expression that never ends.
void endless_table(void (*callback)(void), unsigned long unused);
// It realigns the stack, and its table counts from r12.
void realigned_from_r12(void (*callback)(void), unsigned long unused);

// Position-independent code with a frame pointer, to copy elsewhere.
extern const char generated_start[];
extern const char generated_end[];
