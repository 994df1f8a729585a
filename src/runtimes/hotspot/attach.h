// What the agent's Agent_OnAttach returns, which the JVM passes on to the recorder.
#pragma once

enum tk_attach_result {
	TK_ATTACH_STARTED,
	TK_ATTACH_BUSY,
	TK_ATTACH_FAILED,
};
