// What the WebAssembly engine offers its page. viewer/src/wasm.ts is the other side.
//
// The page asks for room, fills it with two runs of bytes that a zero parts, and calls
// tk_wasm_open() once, then tk_wasm_ask(). Both return an HTTP status, and leave JSON as the
// answer.
#pragma once

#include <stddef.h>

char *tk_wasm_input(size_t size);
// The profile's name, and an uncompressed recording.
int tk_wasm_open(size_t size);
// The endpoint, and the request's form.
int tk_wasm_ask(size_t size);

const char *tk_wasm_answer(void);
size_t tk_wasm_answer_size(void);
