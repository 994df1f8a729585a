// Answers what a program asks through libtokay: to pause, resume, save or stop.
#pragma once

#include "record/recorder.h"
#include "record/sources/agent/listener.h"

// A request to stop leaves its socket in `*stop_socket`, for whoever runs the recorder to answer.
// With NULL there, it is refused.
void tk_request_receive(struct tk_recorder *recorder, struct tk_delivery *delivery,
			int *stop_socket);

// Finishes the recording, and answers with it. Takes `*stop_socket`, which may be -1.
void tk_request_finish(struct tk_recorder *recorder, const int *stop_socket);

// Takes `socket` and `error`. `recording_fd` may be -1.
void tk_request_answer(int socket, struct tokay_error *error, int recording_fd);
