/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _TT_PROC_PROC_H
#define _TT_PROC_PROC_H

/* Each of these is in the file of its name in this folder. proc.c puts them in /proc. */
extern const struct proc_ops tt_trace_ops;
extern const struct proc_ops tt_last_ops;	/* in trace.c */
extern const struct proc_ops tt_marker_ops;
extern const struct proc_ops tt_private_ops;
extern const struct proc_ops tt_command_ops;	/* for the next two */
extern const struct tt_command_file tt_ctl_file;
extern const struct tt_command_file tt_probes_file;

int tt_marker_init(void);
void tt_last_exit(void);

int tt_proc_init(void);
void tt_proc_exit(void);

#endif /* _TT_PROC_PROC_H */
