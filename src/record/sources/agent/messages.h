// Takes in what agents say at the recorder's socket.
#pragma once

#include "record/model/recording.h"
#include "record/sources/agent/listener.h"

// The process that a TK_MESSAGE_HELLO or TK_MESSAGE_UNSAMPLED is about, begun if it is new.
struct tk_recorded_process *tk_agent_find_process(struct tk_recording *recording,
						  const struct tk_delivery *delivery);

// Starts to read the image that a TK_MESSAGE_HELLO brings. Returns NULL, or why it cannot.
const char *tk_agent_begin_image(struct tk_recording *recording,
				 struct tk_recorded_process *process, struct tk_delivery *delivery);

// The process has called exec or exited. Reads its image for the last time, if it has one.
void tk_agent_end_image(struct tk_recording *recording, struct tk_recorded_process *process,
			int64_t time_ns);

// Keeps a descriptor that an image has sent after its TK_MESSAGE_HELLO.
void tk_agent_receive_descriptor(struct tk_recording *recording, struct tk_delivery *delivery);
