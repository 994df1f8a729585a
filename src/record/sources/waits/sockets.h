// Names a socket by its addresses, and finds the socket at its other end.
#pragma once

#include "record/model/recording.h"
#include "record/model/wait_target.h"
#include "wire/waits.h"

// Says what the socket with an inode is, which the thread has open as `fd`.
struct tk_waited tk_socket_describe(struct tk_recording *recording,
				    const struct tk_recorded_thread *thread, int fd,
				    uint64_t inode);

struct tk_wait_target tk_socket_target(struct tk_recording *recording,
				       const struct tk_recorded_thread *thread,
				       const struct tk_waited *on);

// If it is a Unix socket, finds its other end now, while both are open.
void tk_socket_find_peer(struct tk_recording *recording, uint64_t inode);

// Finds the other ends of the process's Unix sockets. A wait in poll or epoll_wait names its socket
// only when it is over, and by the time that is read the socket may have been closed.
void tk_sockets_prepare(struct tk_recording *recording, const struct tk_recorded_thread *thread);

void tk_sockets_forget(struct tk_recording *recording);
