/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _TT_PROC_COMMAND_H
#define _TT_PROC_COMMAND_H

#include <linux/seq_file.h>

/* The longest line that a command file takes, without its newline. */
#define TT_COMMAND_MAX	8192

/**
 * struct tt_command_file - a /proc file that takes lines and shows a state
 * @name: its name in /proc, for messages
 * @show: prints all that a read of the file gives
 * @run: carries out the whole lines of one write, which it takes one by one
 *	with tt_next_line(). Returns 0, or the error that fails the write.
 * @eager: a short write without a newline is a whole line. Otherwise, an
 *	unfinished line waits for the next write or for the close.
 */
struct tt_command_file {
	const char *name;
	int (*show)(struct seq_file *m);
	int (*run)(char *lines);
	bool eager;
};

/* The next line of *@lines, without its LF or CRLF; NULL after the last. */
char *tt_next_line(char **lines);

#endif /* _TT_PROC_COMMAND_H */
