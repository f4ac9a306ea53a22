// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/stat.h>
#include <unistd.h>

#include "user/calls.h"

#define SOCKET_TYPE	(SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK)

/* A socket stays in the namespace in which it was made. */
static int socket_in(const char *namespace)
{
	int own = open("/proc/thread-self/ns/net", O_RDONLY | O_CLOEXEC);
	int other = open(namespace, O_RDONLY | O_CLOEXEC), fd = -1;

	/* The first setns() shows that the way back is open. */
	if (!setns(own, CLONE_NEWNET) && !setns(other, CLONE_NEWNET)) {
		fd = socket(AF_UNIX, SOCKET_TYPE, 0);
		setns(own, CLONE_NEWNET);
	}
	close(other);
	close(own);
	return fd;
}

bool sockets_reach(struct sockets *s, u64 key, pid_t pid)
{
	struct tt_user_address address = tt_user_address_of(key);
	struct stat namespace = {};
	char path[40];
	int fd, error;

	/* A kernel without such namespaces has no such file. */
	sprintf(path, "/proc/%d/ns/net", pid);
	if (stat(path, &namespace) && s->count)
		return true;
	for (size_t i = 0; i < s->count; i++)
		if (s->socket[i].namespace == namespace.st_ino)
			return true;
	if (s->count == MAX_SOCKETS)
		return false;

	fd = s->count ? socket_in(path) : socket(AF_UNIX, SOCKET_TYPE, 0);
	if (fd < 0)
		return false;
	if (setsockopt(fd, SOL_SOCKET, SO_PASSCRED, &(int){ 1 }, sizeof(int)) ||
	    bind(fd, (struct sockaddr *)&address, sizeof(address))) {
		error = errno;
		close(fd);
		errno = error;
		return false;
	}
	s->socket[s->count].fd = fd;
	s->socket[s->count++].namespace = namespace.st_ino;
	return true;
}

void sockets_close(struct sockets *s)
{
	while (s->count)
		close(s->socket[--s->count].fd);
}

/* There is room for the credentials alone, so the kernel discards any descriptors. */
bool call_receive(struct call *call, int fd, u64 key)
{
	union { struct cmsghdr head; char room[CMSG_SPACE(sizeof(struct ucred))]; } control = {};
	struct msghdr message = {
		.msg_name = &call->from, .msg_namelen = sizeof(call->from),
		.msg_iov = &(struct iovec){ &call->said, sizeof(call->said) }, .msg_iovlen = 1,
		.msg_control = &control, .msg_controllen = sizeof(control),
	};

	if (recvmsg(fd, &message, MSG_TRUNC | MSG_CMSG_CLOEXEC) != sizeof(call->said) ||
	    call->said.key != key || control.head.cmsg_type != SCM_CREDENTIALS)
		return false;
	call->pid = ((struct ucred *)CMSG_DATA(&control.head))->pid;
	call->fd = fd;
	call->from_size = message.msg_namelen;
	return true;
}

/* What a thread of @pid calls itself, in its own pid namespace; or 0. */
static pid_t own_tid(pid_t pid, pid_t tid)
{
	char *path = format("/proc/%d/task/%d/status", pid, tid), *status = read_file(path);
	char *line = status ? strstr(status, "\nNSpid:\t") : NULL;
	pid_t own = line ? atoi(strrchr(strtok_r(line, "\n", &line), '\t')) : status ? tid : 0;

	free(status);
	free(path);
	return own;
}

pid_t call_thread(const struct call *call)
{
	pid_t found = 0, said = call->said.tid;
	struct dirent **threads = NULL;
	char path[40];

	if (said <= 0 || own_tid(call->pid, said) == said)
		return max(said, 0);
	/* The newest thread is the likeliest. */
	sprintf(path, "/proc/%d/task", call->pid);
	for (int i = scandir(path, &threads, NULL, NULL); i-- > 0; free(threads[i]))
		if (!found && own_tid(call->pid, atoi(threads[i]->d_name)) == said)
			found = atoi(threads[i]->d_name);
	free(threads);
	return found;
}

/* A path would be looked up with tt's rights, and among tt's files. */
void call_answer(const struct call *call)
{
	if (call->from_size > sizeof(call->from.sun_family) && !*call->from.sun_path)
		sendto(call->fd, "", 1, MSG_NOSIGNAL, (const struct sockaddr *)&call->from, call->from_size);
}
