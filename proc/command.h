/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _TT_PROC_COMMAND_H
#define _TT_PROC_COMMAND_H

#include <linux/poll.h>
#include <linux/seq_file.h>

/* The longest line that a command file takes, without its newline. */
#define TT_COMMAND_MAX	8192

/**
 * struct tt_command_file - a /proc file that takes lines and shows a state
 * @name: its name in /proc
 * @state_size: the zeroed bytes that each open file gets, as @state in the calls
 * @show: prints all that a read of the file gives
 * @run: carries out the whole lines of one write, which it takes one by one
 *	with tt_next_line(). Returns 0, or the error that fails the write.
 * @poll: optional
 * @release: optional; the open file has been closed, and no CPU is stuck
 * @eager: a short write without a newline is a whole line. Otherwise, an
 *	unfinished line waits for the next write or for the close.
 *
 * Calls of @show and @run overlap only if they are for different open files.
 */
struct tt_command_file {
	const char *name;
	size_t state_size;
	int (*show)(struct seq_file *m, void *state);
	int (*run)(char *lines, void *state);
	__poll_t (*poll)(struct file *file, poll_table *table);
	void (*release)(void *state);
	bool eager;
};

int tt_command_file_add(const struct tt_command_file *file);

/* The next line of *@lines, without its LF or CRLF; NULL after the last. */
char *tt_next_line(char **lines);

#endif /* _TT_PROC_COMMAND_H */
