/* SPDX-License-Identifier: GPL-2.0 */
/* The sockets on which programs call a recording. An abstract address holds in one network namespace. */
#ifndef TT_USER_CALLS_H
#define TT_USER_CALLS_H

#include <sys/socket.h>
#include <sys/un.h>

#include "user/protocol.h"
#include "util.h"

#define MAX_SOCKETS	64

/* @socket[0] is in tt's own namespace. */
struct sockets {
	size_t count;
	struct { int fd; ino_t namespace; } socket[MAX_SOCKETS];
};

/**
 * struct call - a call that has the right key
 * @said: what the caller says
 * @pid: its process, as the kernel says
 * @fd: the socket that it came to
 * @from: the one that it came from
 * @from_size: the size of that address
 */
struct call {
	struct tt_user_call said;
	pid_t pid;
	int fd;
	struct sockaddr_un from;
	socklen_t from_size;
};

/* See to it that the process @pid can call. Returns false, with errno set, if it cannot. */
bool sockets_reach(struct sockets *s, u64 key, pid_t pid);
void sockets_close(struct sockets *s);

/* Take a datagram, if one is waiting, and tell whether it is a call. */
bool call_receive(struct call *call, int fd, u64 key);

/* tt's number for the thread that the caller names, if that is in the caller's process; or 0. */
pid_t call_thread(const struct call *call);

/* The caller waits for this. */
void call_answer(const struct call *call);

#endif
