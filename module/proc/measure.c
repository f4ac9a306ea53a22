// SPDX-License-Identifier: GPL-2.0
/*
 * The measurements behind tt overhead and tt sites. A request runs one command to its end.
 * No probe outlives the request, so a killed tt leaves none behind, and no
 * result goes through the rings, so measuring costs nobody a trace.
 *
 * Command			Lines of its reply
 * ---------------------------  ------------------------------------------------
 * clock			the "# clock:" line of a trace, for now
 * time SUBJECT N		"bare START TICKS", "mechanism NAME",
 *				"probed START TICKS"; see cost/timediff.c
 * bracket WATCH		the same; see cost/bracket.c
 * traps WATCH			the same, with no probe becoming a branch
 * scout WATCH			"hits N through N astray N"; see cost/bracket.c
 * caller WATCH			"caller CALL RETURN"; see cost/bracket.c
 * survey SYMBOL OFFSET		"function ...", "insn ..."; see cost/survey.c
 *
 * WATCH is the numbers of a &struct tt_watch. Addresses and offsets are in hex,
 * and other numbers in decimal.
 */
#include <linux/mutex.h>

#include "common/decode/note.h"
#include "common/version.h"
#include "cost/bracket.h"
#include "cost/reply.h"
#include "cost/survey.h"
#include "lib/error.h"
#include "probe/site/detour.h"
#include "probe/site/site.h"
#include "proc/recording.h"
#include "ring/clock.h"
#include "ring/quiesce.h"

static DEFINE_MUTEX(reply_mutex);

static void reply_pass(bool probed, u64 start, u64 ticks)
{
	tt_reply("%s %llu %llu\n", probed ? "probed" : "bare", start, ticks);
}

static void reply_mechanism(enum tt_mechanism mechanism)
{
	tt_reply("mechanism %s\n", tt_mechanism_name(mechanism));
}

static const struct tt_observer replier = { reply_pass, reply_mechanism };

static int reserve_passes(unsigned int passes)
{
	if (!passes || passes > TT_MAX_PASSES)
		return tt_refuse(-EINVAL, "measure: takes 1 to %d passes", TT_MAX_PASSES);
	return tt_reply_reserve(2 * passes + 2);
}

static int do_clock(void)
{
	int err = tt_reply_reserve(4);
	struct tt_note note = { TT_RECORD_CLOCKS };
	char line[512];

	if (err)
		return err;
	tt_clocks_read(&note.clocks);
	tt_reply("%.*s", (int)tt_note_line(line, sizeof(line), &note), line);
	return 0;
}

static int do_time(const char *name, unsigned int passes)
{
	static const char * const subjects[] = {
		[TT_SUBJECT_PROBE] = "probe",
		[TT_SUBJECT_TRAP] = "trap",
		[TT_SUBJECT_FTRACE] = "ftrace",
		[TT_SUBJECT_RETURN] = "return",
		[TT_SUBJECT_HANDLER] = "handler",
		[TT_SUBJECT_FOREIGN] = "foreign",
	};
	int subject = match_string(subjects, ARRAY_SIZE(subjects), name);

	if (subject < 0)
		return tt_refuse(-EINVAL, "measure: cannot time \"%.32s\"", name);
	return reserve_passes(passes) ?: tt_experiment(subject, passes, &replier);
}

static bool parse_watch(const char *args, struct tt_watch *w)
{
	return args && sscanf(args, "%lx %lx %lx %u %u %d", &w->open, &w->site, &w->close,
			      &w->passes, &w->ms, &w->workload) == 6;
}

/* Those are passed with interrupts off, and hardly ever by other code. */
static bool is_about_built_in_site(const char *name, const char *args)
{
	return !strcmp(name, "time") || (args && str_has_prefix(args, TT_PLAIN_FUNCTION " "));
}

static int run_command(char *args)
{
	char *word, *name = strsep(&args, " ");
	struct tt_watch watch = { .traps = !strcmp(name, "traps") };
	unsigned long offset;
	unsigned int passes;

	if (!strcmp(name, "clock") && !args)
		return do_clock();
	if (!is_about_built_in_site(name, args) && tt_detours_are_unsafe())
		return tt_refuse(-EOPNOTSUPP, TT_UNSAFE_DETOURS);
	if ((watch.traps || !strcmp(name, "bracket")) && parse_watch(args, &watch))
		return reserve_passes(watch.passes) ?: tt_bracket(&watch, &replier);
	if (!strcmp(name, "scout") && parse_watch(args, &watch))
		return reserve_passes(watch.passes) ?: tt_bracket(&watch, NULL);
	if (!strcmp(name, "caller") && parse_watch(args, &watch))
		return reserve_passes(watch.passes) ?: tt_find_caller(&watch);

	word = strsep(&args, " ");
	if (args && !strcmp(name, "time") && !kstrtouint(args, 10, &passes))
		return do_time(word, passes);
	if (args && !strcmp(name, "survey") && !kstrtoul(args, 16, &offset))
		return tt_survey(word, offset);

	return tt_refuse(-EINVAL, "measure: bad command \"%.32s\"; this file is private to the tt of version %s",
			 name, TT_VERSION);
}

int tt_do_measure(struct tt_recording *r, struct tt_request *request)
{
	char line[TT_PROBE_SYMBOL_LEN + 32];
	int err = tt_take_text(request, line, sizeof(line)) ? tt_refuse_if_stuck() : -EFAULT;

	if (err)
		return err;
	if (mutex_lock_interruptible(&reply_mutex))
		return -EINTR;
	err = run_command(line) ?: tt_give(request, tt_reply_text(), strlen(tt_reply_text()) + 1);
	tt_reply_forget();
	mutex_unlock(&reply_mutex);
	return err;
}
