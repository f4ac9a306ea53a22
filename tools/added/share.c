// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "added/share.h"
#include "common/decode/decode.h"
#include "process.h"

#define ADDRESS		"timetrace/" TT_VERSION "/%s/"
#define PATIENCE_S	60
#define MAX_GAPS	65536	/* bytes */

struct question {
	u64 key;
	u64 since;
	u64 until;
	struct tt_counts counts;
};

/* The gaps' lines follow, and then each event with its message. */
struct answer {
	struct tt_counts counts;
	u64 gaps_len;
	u64 events;
};

static socklen_t address_of(struct sockaddr_un *address, const char *name)
{
	*address = (struct sockaddr_un){ AF_UNIX };
	snprintf(address->sun_path + 1, sizeof(address->sun_path) - 1, "%s", name);
	return offsetof(struct sockaddr_un, sun_path) + 1 + strlen(address->sun_path + 1);
}

/* A blocking stream on a connection, which is used up; or NULL if the peer is not ours, or not @pid. */
static FILE *trust(int fd, pid_t pid)
{
	const struct timeval patience = { PATIENCE_S };
	socklen_t size = sizeof(struct ucred);
	struct ucred peer;

	if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) || peer.uid != geteuid() ||
	    (pid && peer.pid != pid)) {
		close(fd);
		return NULL;
	}
	fcntl(fd, F_SETFL, 0);
	setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
	setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience));
	return allocated(fdopen(fd, "r+"));
}

static void send_copy(struct added *a, FILE *peer, const struct question *asked)
{
	struct answer answer = { asked->counts };
	struct added_event *e;
	char *gaps = NULL;
	u64 until;

	added_flush(a, false);
	until = min(asked->until, recording_until(a->recording));
	added_gaps(a, asked->since, until, &gaps);
	e = added_copy(a, asked->since, until, &answer.counts);
	answer.gaps_len = gaps ? strlen(gaps) : 0;
	for (const struct added_event *each = e; each; each = each->next)
		answer.events++;

	fwrite(&answer, sizeof(answer), 1, peer);
	fputs(gaps ?: "", peer);
	for (; e; e = added_event_free(e))
		if (!ferror(peer))
			fwrite(e, sizeof(*e) + e->len, 1, peer);
	free(gaps);
}

static void *serve(void *added)
{
	struct added *a = added;

	for (;;) {
		int fd = accept4(a->listener, NULL, NULL, SOCK_CLOEXEC);
		FILE *peer = fd < 0 ? NULL : trust(fd, 0);
		struct question asked;

		if (fd < 0 && errno == EINVAL)
			return NULL;
		if (peer && recv(fd, &asked, sizeof(asked), MSG_WAITALL) == sizeof(asked) &&
		    asked.key == a->source->key)
			send_copy(a, peer, &asked);
		if (peer)
			fclose(peer);
		if (fd < 0)
			sleep(1);	/* for lack of descriptors or of memory */
	}
}

/* Without a socket the recording is still whole, and tt save says what its copy lacks. */
int share_start(struct added *a, const char *name)
{
	struct sockaddr_un address;
	socklen_t size = address_of(&address, draft(ADDRESS "%llx", name, random_word()));
	pthread_t thread;

	a->listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	if (bind(a->listener, (struct sockaddr *)&address, size) || listen(a->listener, SOMAXCONN))
		return 0;
	return thread_start(&thread, serve, a);
}

void share_end(struct added *a)
{
	if (a->listener)
		shutdown(a->listener, SHUT_RDWR);
}

static FILE *connect_to(const char *name, pid_t pid)
{
	char *sockets = read_file("/proc/net/unix"), *rest = sockets, *line;
	const char *wanted = draft(" @" ADDRESS, name);
	FILE *peer = NULL;

	while (!peer && (line = next_line(&rest))) {
		const char *found = strstr(line, wanted);
		struct sockaddr_un address;
		int fd;

		if (!found)
			continue;
		/* A stranger's full queue must not keep tt waiting. */
		fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
		if (connect(fd, (struct sockaddr *)&address, address_of(&address, found + strlen(" @"))))
			close(fd);
		else
			peer = trust(fd, pid);
	}
	free(sockets);
	return peer;
}

bool share_exists(const char *name)
{
	FILE *peer = connect_to(name, 0);

	return peer && !fclose(peer);
}

static bool receive_events(FILE *peer, u64 count, struct added_event **list)
{
	for (struct added_event head; count; count--, list = &(*list)->next) {
		if (!fread(&head, sizeof(head), 1, peer) || head.len >= TT_LINE_MAX)
			return false;
		head.next = NULL;
		*list = memcpy(added_event_new(0, 0, head.len), &head, sizeof(head));
		if (fread((*list)->message, 1, head.len, peer) != head.len)
			return false;
	}
	return true;
}

bool share_fetch(const char *name, struct tt_report *report, struct added_event **events, char **gaps)
{
	const struct question asked = { report->added_key, report->since, report->until, report->counts };
	FILE *peer = connect_to(name, report->added_by);
	struct answer answer;
	char lines[MAX_GAPS];
	bool is_whole;

	if (!peer)
		return false;
	is_whole = write_all(fileno(peer), (const char *)&asked, sizeof(asked)) &&
		   fread(&answer, sizeof(answer), 1, peer) && answer.gaps_len <= sizeof(lines) &&
		   fread(lines, 1, answer.gaps_len, peer) == answer.gaps_len &&
		   receive_events(peer, answer.events, events);
	fclose(peer);
	if (is_whole) {
		report->counts = answer.counts;
		extend(gaps, "%.*s", (int)answer.gaps_len, lines);
	}
	while (!is_whole && *events)
		*events = added_event_free(*events);
	return is_whole;
}
