// What a program asks of its recorder, in a TK_MESSAGE_REQUEST that brings a socket for the answer.
//
// The recorder may have more privilege than the program, or another view of the file system, so it
// is never told a path: it answers with a recording, and the program writes the file.
#pragma once

#include "wire/message.h"

enum tk_request {
	TK_REQUEST_PAUSE = 1,
	TK_REQUEST_RESUME,
	TK_REQUEST_SAVE,
	TK_REQUEST_STOP, // Only a helper obeys it.
};

struct tk_answer {
	uint8_t was_paused;
	char error[TK_MESSAGE_TEXT_BYTES]; // Empty for success.
};

// `recording_fd` may be -1. It never waits.
void tk_answer_send(int socket, const struct tk_answer *answer, int recording_fd);

// Waits for the answer. False if the recorder has gone. `recording_fd` gets -1 if none came.
bool tk_request_make(const struct tk_settings *settings, enum tk_request request,
		     struct tk_answer *answer, int *recording_fd);

// A helper's standard error is a socket to its program. Once it is ready it writes a zero byte and
// its struct tk_settings there; any other text is why it failed.
#define TK_HELPER_OPTION "serve"
