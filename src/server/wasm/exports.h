// What the WebAssembly engine offers its page. viewer/src/wasm.ts is the other side.
//
// For each call, the page gets a buffer from tk_wasm_input() and writes two arguments into it, with
// a zero byte between them. It calls tk_wasm_open() once, and then tk_wasm_ask() for each request.
// Both return an HTTP status, and leave JSON in tk_wasm_answer().
#pragma once

#include <stddef.h>

char *tk_wasm_input(size_t size);
// The profile's name, and an uncompressed recording.
int tk_wasm_open(size_t size);
// The endpoint, and the request's form.
int tk_wasm_ask(size_t size);

const char *tk_wasm_answer(void);
size_t tk_wasm_answer_size(void);
