// An agent reports an Internet socket's addresses itself. Otherwise they are in /proc/PID/net. Only
// sock_diag tells which Unix socket another is connected to.
#include "record/sources/waits/sockets.h"

#include <arpa/inet.h>
#include <inttypes.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <linux/unix_diag.h>
#include <stdio.h>
#include <string.h>
#include <sys/xattr.h>

#include "base/prefix.h"
#include "process/descriptors.h"
#include "record/sources/waits/state.h"

enum {
	MOST_SOCKETS = 65536,
	MOST_DESCRIPTORS = 256, // That are searched in one process.
	MOST_TRIES = 4,
	PATH_BYTES = 128,
};

void tk_sockets_forget(struct tk_recording *recording)
{
	struct tk_wait_sources *sources = recording->waits;
	for (size_t i = 0; i < sources->sockets.count; i++)
		free(sources->sockets.items[i].name);
	TK_CLEAR(sources->sockets);
	tk_map_release(&sources->socket_at);
}

static struct tk_known_socket *entry_for(struct tk_recording *recording, uint64_t inode)
{
	struct tk_wait_sources *sources = recording->waits;
	if (sources->sockets.count == MOST_SOCKETS)
		tk_sockets_forget(recording);
	uint32_t *at = tk_map_slot(&sources->socket_at, inode);
	if (*at == TK_NONE) {
		*at = (uint32_t)sources->sockets.count;
		TK_PUSH(sources->sockets, {.is.id = inode});
	}
	return &sources->sockets.items[*at];
}

// "0100007F:1F90", where each group of eight digits is a word as the processor holds it.
static void parse_address(const char *text, int side, struct tk_waited *out)
{
	uint32_t words[4] = {0, 0, htonl(0xffff)};
	size_t digits = strcspn(text, ":");
	for (size_t i = digits == 32 ? 0 : 3; i < 4 && strcspn(text, ":") >= 8; i++, text += 8) {
		char group[9] = "";
		words[i] = (uint32_t)strtoul(memcpy(group, text, 8), NULL, 16);
	}
	memcpy(out->addresses[side], words, sizeof words);
	out->ports[side] = *text == ':' ? (uint16_t)strtoul(text + 1, NULL, 16) : 0;
}

static void search_table(pid_t task, const char *table, struct tk_waited *out)
{
	TK_AUTO(free) char *path = tk_format("/proc/%d/net/%s", task, table);
	FILE *file = fopen(path, "re");
	if (!file)
		return;
	char wanted[24];
	snprintf(wanted, sizeof wanted, "%" PRIu64, out->id);
	for (char line[512], local[48], remote[48], inode[24]; fgets(line, sizeof line, file);) {
		if (!strstr(line, wanted) ||
		    sscanf(line, "%*s %47s %47s %*s %*s %*s %*s %*s %*s %23s", local, remote,
			   inode) != 3 ||
		    strcmp(inode, wanted) != 0)
			continue;
		parse_address(local, 0, out);
		parse_address(remote, 1, out);
		break;
	}
	fclose(file);
	if (!out->ports[1])
		memset(out->addresses[1], 0, sizeof out->addresses[1]);
}

struct tk_waited tk_socket_describe(struct tk_recording *recording,
				    const struct tk_recorded_thread *thread, int fd, uint64_t inode)
{
	static const char *const tables[][2] = {
		{"TCP", "tcp"}, {"TCPv6", "tcp6"}, {"UDP", "udp"}, {"UDPv6", "udp6"}};
	struct tk_known_socket *known = entry_for(recording, inode);
	if (known->is.type)
		return known->is;
	char protocol[32] = "";
	TK_AUTO(free) char *link = tk_format("/proc/%d/fd/%d", thread->tid, fd);
	getxattr(link, "system.sockprotoname", protocol, sizeof protocol - 1);
	struct tk_waited found = {
		tk_after_prefix(protocol, "UNIX") ? TK_WAITED_UNIX : TK_WAITED_INET, .id = inode};
	for (size_t i = 0; i < TK_COUNT(tables); i++) {
		if (strcmp(protocol, tables[i][0]) != 0)
			continue;
		int64_t began_ns = tk_wait_sources_begin_search(recording);
		if (!began_ns)
			return found;
		search_table(thread->tid, tables[i][1], &found);
		tk_wait_sources_end_search(recording, began_ns);
	}
	if (found.type == TK_WAITED_INET && !found.ports[0] && *protocol && !known->name)
		known->name = tk_format("%s socket", protocol);
	if (*protocol)
		known->is = found;
	return found;
}

static char *format_address(const struct tk_waited *socket, int side)
{
	struct in6_addr address;
	memcpy(&address, socket->addresses[side], sizeof address);
	char text[INET6_ADDRSTRLEN] = "";
	if (!IN6_IS_ADDR_V4MAPPED(&address))
		return tk_format("[%s]:%u", inet_ntop(AF_INET6, &address, text, sizeof text),
				 socket->ports[side]);
	return tk_format("%s:%u", inet_ntop(AF_INET, address.s6_addr + 12, text, sizeof text),
			 socket->ports[side]);
}

static void name_inet(const struct tk_waited *on, struct tk_known_socket *known)
{
	if (!on->ports[0] || (known->name && known->is.ports[1] == on->ports[1]))
		return;
	TK_AUTO(free) char *local = format_address(on, 0);
	TK_AUTO(free) char *remote = format_address(on, 1);
	free(known->name);
	known->name = on->ports[1] ? tk_format("%s -> %s", local, remote) : TK_TAKE(local);
	known->is = *on;
	known->is.flags = 0;
}

// Returns the inode of its peer, or 0. `path` gets its own name, if it has one.
static uint32_t ask_about_unix(int netlink, uint32_t inode, char path[PATH_BYTES])
{
	struct {
		struct nlmsghdr header;
		struct unix_diag_req request;
	} question = {
		{sizeof question, SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST},
		{AF_UNIX, .udiag_states = UINT32_MAX, .udiag_ino = inode,
		 .udiag_show = UDIAG_SHOW_NAME | UDIAG_SHOW_PEER,
		 .udiag_cookie = {UINT32_MAX, UINT32_MAX}},
	};
	struct {
		struct nlmsghdr header;
		struct unix_diag_msg message;
		struct rtattr attributes[128];
	} answer;
	ssize_t left = send(netlink, &question, sizeof question, 0) < 0
			       ? 0
			       : recv(netlink, &answer, sizeof answer, MSG_DONTWAIT);
	left -= (ssize_t)(sizeof answer - sizeof answer.attributes);
	uint32_t peer = 0;
	for (struct rtattr *at = answer.attributes;
	     RTA_OK(at, left) && answer.header.nlmsg_type == SOCK_DIAG_BY_FAMILY;
	     at = RTA_NEXT(at, left)) {
		size_t size = RTA_PAYLOAD(at);
		if (at->rta_type == UNIX_DIAG_PEER && size >= sizeof peer)
			memcpy(&peer, RTA_DATA(at), sizeof peer);
		if (at->rta_type == UNIX_DIAG_NAME && size && size < PATH_BYTES) {
			*(char *)mempcpy(path, RTA_DATA(at), size) = 0;
			// An abstract name starts with a zero.
			if (!*path)
				*path = '@';
		}
	}
	return peer;
}

// `netlink` is opened if it is -1. This may move `known`.
static void find_unix_peer(struct tk_recording *recording, int *netlink,
			   struct tk_known_socket *known)
{
	if (*netlink < 0)
		*netlink = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
	char path[PATH_BYTES] = "";
	uint64_t inode = known->is.id;
	uint32_t peer = ask_about_unix(*netlink, (uint32_t)inode, path);
	known->peer_inode = peer;
	if (peer && !*path)
		ask_about_unix(*netlink, peer, path);
	if (*path && !known->name)
		known->name = tk_strdup(path);
	if (!peer)
		return;
	struct tk_known_socket *other = entry_for(recording, peer);
	other->peer_inode = inode;
	if (*path && !other->name)
		other->name = tk_strdup(path);
}

// A connection has no peer until it has been accepted, so the question may be asked again.
static void name_unix(struct tk_recording *recording, struct tk_known_socket *known)
{
	bool is_due = !known->peer_inode && known->tries < MOST_TRIES;
	int64_t began_ns = is_due ? tk_wait_sources_begin_search(recording) : 0;
	if (!began_ns)
		return;
	known->tries++;
	TK_AUTO(close) int netlink = -1;
	find_unix_peer(recording, &netlink, known);
	tk_wait_sources_end_search(recording, began_ns);
}

void tk_socket_find_peer(struct tk_recording *recording, uint64_t inode)
{
	TK_AUTO(close) int netlink = -1;
	if (tk_map_get(&recording->waits->socket_at, inode) == TK_NONE)
		find_unix_peer(recording, &netlink, entry_for(recording, inode));
}

void tk_sockets_prepare(struct tk_recording *recording, const struct tk_recorded_thread *thread)
{
	struct tk_recorded_process *process = thread->process;
	int64_t began_ns = recording->now_ns < process->sockets_due_ns
				   ? 0
				   : tk_wait_sources_begin_search(recording);
	if (!began_ns)
		return;
	TK_AUTO(descriptors) struct tk_descriptors list = {thread->tid, MOST_DESCRIPTORS};
	TK_AUTO(close) int netlink = -1;
	while (tk_descriptors_next(&list)) {
		const char *digits = tk_after_prefix(list.target, "socket:[");
		uint64_t inode = digits ? strtoull(digits, NULL, 10) : 0;
		if (inode && tk_map_get(&recording->waits->socket_at, inode) == TK_NONE)
			find_unix_peer(recording, &netlink, entry_for(recording, inode));
	}
	// Of the time for searches, this may take a small part.
	int64_t cost_ns = tk_read_clock_ns(CLOCK_THREAD_CPUTIME_ID) - began_ns;
	process->sockets_due_ns = recording->now_ns + 2000 * cost_ns;
	tk_wait_sources_end_search(recording, began_ns);
}

struct tk_wait_target tk_socket_target(struct tk_recording *recording,
				       const struct tk_recorded_thread *thread,
				       const struct tk_waited *on)
{
	if (on->type == TK_WAITED_UNIX)
		name_unix(recording, entry_for(recording, on->id));
	else
		name_inet(on, entry_for(recording, on->id));
	const struct tk_known_socket *known = entry_for(recording, on->id);
	uint64_t other_end =
		on->type == TK_WAITED_UNIX
			? tk_stream_id(&(struct tk_waited){on->type, .id = known->peer_inode}, 0)
		: on->ports[1] ? tk_stream_id(on, 1)
			       : tk_listener_id(on->ports[0]);
	bool writes = on->flags & TK_WAITED_TO_WRITE;
	struct tk_wait_object object = {TK_WAIT_SOCKET, thread->process->row, on->id,
					tk_intern(recording->profile, known->name)};
	return tk_target_for(recording, object, TK_NONE, writes ? TK_BY_ROOM : TK_BY_DATA,
			     tk_wake_key(TK_KEY_STREAM, other_end, 0) +
				     (writes ? TK_STREAM_ROOM : TK_STREAM_DATA));
}
