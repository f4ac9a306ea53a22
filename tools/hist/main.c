// SPDX-License-Identifier: GPL-2.0
/* tt hist: a stream of return hits that tt reads itself, and keeps only the counts of. */
#include <fcntl.h>
#include <unistd.h>

#include "hist/tally.h"
#include "process.h"
#include "record/definition.h"
#include "verbs.h"

#define PIPE_SIZE	(1 << 20)

struct counting {
	struct tally *tally;
	int fd;
	int err;
};

/* A recording that fails to start writes nothing, and has told the user why. */
static void *count(void *counting)
{
	struct counting *c = counting;
	struct pollfd first = { .fd = c->fd, .events = POLLIN };

	if (poll(&first, 1, -1) > 0 && first.revents & POLLIN)
		c->err = binary_read(c->fd, "the stream", &c->tally->sink);
	close(c->fd);
	return NULL;
}

static int add_probes(struct options *options)
{
	bool wants_comm = options->by == BY_COMM || options->by == BY_PID;

	for (size_t i = 0; i < options->input_count; i++) {
		const char *function = options->inputs[i], *rest = function + strcspn(function, " \t");

		if (rest == function || strstr(rest, " do "))
			return fail("\"%s\" is not a function or a glob, with or without \"if CONDITION\"", function);
		APPEND(options->definitions, options->definition_count) =
			format("r %.*s%s%s", (int)(rest - function), function, wants_comm ? " $comm" : "", rest);
	}
	return 0;
}

int hist_main(const struct options *given)
{
	struct counting counting = { tally_create(given->by, given->interval) };
	struct options options = *given;
	struct consumer consumer = {};
	pthread_t thread;
	int ends[2], status;

	definition_intro = "the probe";
	if (add_probes(&options))
		return USAGE_STATUS;
	if (pipe2(ends, O_CLOEXEC))
		return -fail("cannot make a pipe: %m");
	fcntl(ends[0], F_SETPIPE_SZ, PIPE_SIZE);
	counting.fd = ends[0];
	consumer.fd = ends[1];
	if (thread_start(&thread, count, &counting))
		return 1;

	options.name = format("hist-%d", getpid());
	options.stream = true;
	options.consumer = &consumer;
	status = record_main(&options);
	pthread_join(thread, NULL);
	if (consumer.has_all)
		tally_finish(counting.tally);
	return status ?: -counting.err;
}
