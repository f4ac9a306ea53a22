// SPDX-License-Identifier: GPL-2.0
/*
 * Which ring a stream drains next, and what it tells of time.
 *
 * The stream does not merge the rings; tt print does. For that to take bounded
 * memory, the ring that is furthest behind in time goes first, and the stream
 * now and then states a *horizon*: a time before which no event is yet to come.
 */
#include <linux/overflow.h>
#include <linux/slab.h>

#include "output/pack.h"
#include "output/stream.h"
#include "read/share.h"
#include "ring/freeze.h"
#include "ring/quiesce.h"

/* An event can reach its ring this long after its time, and still come out in its place. */
#define SLACK_MS	250

#define HORIZON_MS	25	/* between horizons, at least */
#define CLOCKS_MS	1000	/* between clock lines */
#define SETTLE_MS	20	/* in which a lapped ring can be expected back */
#define PATIENCE_MS	2000	/* with a ring that cannot be drained, as on a stuck CPU */

/**
 * struct lane - one ring's part of the stream
 * @follower: its place
 * @reached: what is yet to be drained was recorded after this time
 * @stalled_at: since when it could not be drained; or 0
 * @skipped: it could not be drained in this round
 */
struct lane {
	struct tt_follower follower;
	u64 reached;
	u64 stalled_at;
	bool skipped;
};

/**
 * struct tt_stream - the stream
 * @trace: what it follows
 * @state: how near its end it is
 * @opened: the start of the file has been made
 * @was_stopped: a tt_freeze() stood when the stream was told to finish
 * @pauses: tt_freeze_pauses() at that moment
 * @cut_short: it is finishing because the counter has been reset
 * @whole: it has drained every ring to the end
 * @now: when the round began
 * @drained_at: @now of the last round that found events
 * @horizon: the last one stated
 * @clocks_at: when the last clock line was due
 * @bounds: as of then
 * @at_start: the counts as of the start of the trace
 * @trimmed: events that could not be drained
 * @early: its place among the notes that it writes as they come
 * @late: its place among those that it writes at its end
 * @packer: makes the records
 * @lanes: as the trace has them
 */
struct tt_stream {
	struct tt_trace *trace;
	enum tt_stream_state state;
	bool opened;
	bool was_stopped;
	unsigned int pauses;
	bool cut_short;
	bool whole;
	u64 now;
	u64 drained_at;
	u64 horizon;
	u64 clocks_at;
	struct tt_bounds bounds;
	struct tt_binary_counts at_start;
	u64 trimmed;
	struct tt_notes_place early;
	struct tt_notes_place late;
	struct tt_packer packer;
	struct lane lanes[];
};

static u64 ticks_in(unsigned int ms)
{
	return tt_clock_hz * ms / 1000;
}

static bool has_work(const struct lane *lane)
{
	return lane->follower.pos < lane->follower.end;
}

static bool is_hopeless(const struct tt_stream *s, const struct lane *lane)
{
	return lane->stalled_at && s->now > lane->stalled_at + ticks_in(PATIENCE_MS);
}

/* Each CPU's counter may differ a little, but only a suspend sets it back by a second. */
static bool counter_was_reset(const struct tt_stream *s, u64 now)
{
	return now + tt_clock_hz < s->now;
}

unsigned long tt_stream_round(struct tt_stream *s)
{
	u64 now = tt_arch_counter_ordered();
	bool stopped = tt_is_stopped(s->trace->rings);
	unsigned long most = 0;

	if (s->state <= TT_STREAM_FINISHING && counter_was_reset(s, now)) {
		tt_stream_finish(s);
		tt_for_each_lane(n, s->trace)
			s->lanes[n].skipped = true;
		s->cut_short = true;
		return 0;
	}

	s->now = now;
	tt_for_each_lane(n, s->trace) {
		struct lane *lane = &s->lanes[n];
		struct tt_follower *f = &lane->follower;

		lane->skipped = false;
		if (s->state == TT_STREAM_RUNNING && !(stopped && tt_lane_is_borrowed(n)))
			f->end = READ_ONCE(f->ring->head);
		if (!has_work(lane))
			lane->reached = now;
		else if (!lane->stalled_at)
			most = max(most, (f->end - f->pos) * TT_STREAM_FULL / (f->ring->mask + 1));
	}
	return most;
}

static bool is_due_back(const struct tt_stream *s, const struct lane *lane)
{
	return lane->follower.asked && s->now < lane->stalled_at + ticks_in(SETTLE_MS);
}

/* NULL ends the round. It does so early rather than leave a lapped ring far behind the rest. */
static struct lane *furthest_behind(struct tt_stream *s)
{
	struct lane *found = NULL;

	tt_for_each_lane(n, s->trace) {
		struct lane *lane = &s->lanes[n];

		if (has_work(lane) && (!lane->skipped || is_due_back(s, lane)) &&
		    (!found || lane->reached < found->reached))
			found = lane;
	}
	return found && !found->skipped ? found : NULL;
}

/* Is the CPU's other lane in use? Then the CPU's events no longer tell where this one has a hole. */
static bool has_busy_twin(const struct tt_stream *s, const struct lane *lane)
{
	unsigned int twin = (lane - s->lanes + nr_cpu_ids) % s->trace->nlanes;

	return twin != lane - s->lanes &&
	       READ_ONCE(s->lanes[twin].follower.ring->head) != s->bounds.rings[twin].start.head;
}

/* The hole lasts until the next event, or until now if the time of that cannot be had. */
static char *state_loss(char *to, const struct tt_stream *s, const struct lane *lane, u64 lost)
{
	const struct tt_follower *f = &lane->follower;
	struct tt_cursor next = tt_cursor_at(f->ring, f->pos);
	const struct tt_slot *slot = tt_cursor_slot(next);
	u64 ticks = READ_ONCE(slot->word[0]), words[] = { lost, lane->reached, tt_arch_counter_ordered() };
	u32 id = tt_cursor_pass(&next);

	if (id && !(id & TT_ID_BACKDATED) && ticks == READ_ONCE(slot->word[0]) &&
	    !tt_follower_is_lapped(f, f->pos))
		words[2] = ticks;
	return tt_pack_words(to, TT_RECORD_LOST, f->cpu, words,
			     has_busy_twin(s, lane) ? sizeof(words) : sizeof(lost));
}

static char *drain(char *to, struct tt_stream *s, struct lane *lane)
{
	struct tt_follower *f = &lane->follower;
	unsigned long before = f->pos;

	if (tt_follower_is_lapped(f, before)) {
		u64 lost = tt_follower_catch_up(f);

		if (lost)
			to = state_loss(to, s, lane, lost);
	}
	if (!tt_follower_is_lapped(f, f->pos))
		to = tt_pack_events(to, &s->packer, f, &lane->reached);

	if (f->pos == before) {
		lane->skipped = true;
		lane->stalled_at = lane->stalled_at ?: s->now;
		return to;
	}
	lane->stalled_at = 0;
	s->drained_at = s->now;
	if (!has_work(lane))
		lane->reached = s->now;
	return to;
}

/* While the rings have no event for it to release, one comes with each clock line, for samples. */
static char *state_horizon(char *to, struct tt_stream *s)
{
	u64 horizon = s->now;

	tt_for_each_lane(n, s->trace)
		if (!is_hopeless(s, &s->lanes[n]))
			horizon = min(horizon, s->lanes[n].reached);
	horizon -= min(horizon, ticks_in(SLACK_MS));

	if (horizon < s->horizon + ticks_in(HORIZON_MS) ||
	    (s->horizon > s->drained_at + ticks_in(HORIZON_MS) && s->clocks_at != s->now))
		return to;
	s->horizon = horizon;
	return tt_pack_words(to, TT_RECORD_HORIZON, 0, &horizon, sizeof(horizon));
}

static char *state_counts(char *to, const struct tt_stream *s)
{
	struct tt_binary_counts counts = {
		.trimmed = s->trimmed,
		.dropped = -s->at_start.dropped,
		.missed = s->bounds.missed_ever - s->at_start.missed,
	};

	tt_for_each_lane(n, s->trace)
		counts.dropped += s->bounds.rings[n].end.dropped;
	return tt_pack_words(to, TT_RECORD_COUNTS, 0, &counts, sizeof(counts));
}

void tt_stream_code_changed(struct tt_stream *s)
{
	WRITE_ONCE(s->packer.symbols.stale, true);
	smp_mb(); /* whoever sees an event of the new code sees this; see tt_symbols_next() */
}

static char *state_clocks(char *to, struct tt_stream *s)
{
	if (s->clocks_at && s->now < s->clocks_at + ticks_in(CLOCKS_MS))
		return to;
	s->clocks_at = s->now;
	tt_stream_code_changed(s); /* BPF programs come and go unannounced */
	tt_bounds_take(s->trace, &s->bounds);
	if (counter_was_reset(s, s->bounds.until.ticks))
		return to;
	return state_counts(tt_pack_clocks(to, &s->bounds.until), s);
}

/* Once no ring is worth waiting for, count what is left in them, and end. */
static char *try_to_end(char *to, struct tt_stream *s)
{
	tt_for_each_lane(n, s->trace)
		if (has_work(&s->lanes[n]) && !is_hopeless(s, &s->lanes[n]) && !s->cut_short)
			return to;

	s->whole = true;
	tt_for_each_lane(n, s->trace) {
		struct tt_counters *end = &s->bounds.rings[n].end, drained = *end;

		tt_follower_counters(&s->lanes[n].follower, &drained);
		if (has_work(&s->lanes[n])) {
			s->trimmed += max(tt_events_between(&drained, end), 1L);
			s->whole = false;
		}
		*end = drained;
	}
	s->state = s->cut_short ? TT_STREAM_CUT_SHORT : TT_STREAM_CLOSING;
	return state_counts(s->cut_short ? to : tt_pack_clocks(to, &s->bounds.until), s);
}

/* The counts in the other notes are known only at the end. */
static bool is_early(const struct tt_note *note)
{
	return note->kind == TT_RECORD_RECORDING || note->kind == TT_RECORD_TASK;
}

static size_t pack_if_early(char *to, size_t size, const struct tt_note *note)
{
	return is_early(note) ? tt_note_pack(to, note) - to : 0;
}

static size_t pack_if_late(char *to, size_t size, const struct tt_note *note)
{
	return is_early(note) ? 0 : tt_note_pack(to, note) - to;
}

static size_t close_file(struct tt_stream *s, char *to)
{
	size_t size = tt_notes_read(s->trace, &s->late, to, TT_RECORD_MAX, pack_if_late);

	if (size)
		return size;
	s->state = TT_STREAM_FINISHED;
	return tt_pack_words(to, TT_RECORD_END, 0, "", 0) - to;
}

size_t tt_stream_next(struct tt_stream *s, char *to)
{
	char *end = to;
	struct lane *lane;

	if (!s->opened) {
		s->opened = true;
		return tt_pack_opening(to, &s->bounds.since) - to;
	}
	if (s->state > TT_STREAM_CLOSING)
		return 0;
	end += tt_notes_read(s->trace, &s->early, to, TT_RECORD_MAX, pack_if_early);
	if (end != to)
		return end - to;
	if (s->state == TT_STREAM_CLOSING)
		return close_file(s, to);

	while (end == to && (lane = furthest_behind(s)))
		end = drain(end, s, lane);
	if (end == to && s->state == TT_STREAM_FINISHING)
		return try_to_end(to, s) - to;
	if (s->state == TT_STREAM_RUNNING)
		end = state_clocks(end, s);
	return state_horizon(end, s) - to;
}

void tt_stream_finish(struct tt_stream *s)
{
	if (s->state != TT_STREAM_RUNNING)
		return;
	s->state = TT_STREAM_FINISHING;
	s->pauses = tt_freeze_pauses(s->trace->rings);
	s->was_stopped = tt_is_stopped(s->trace->rings);
	if (s->was_stopped)
		tt_quiesce_briefly();
	tt_bounds_take(s->trace, &s->bounds);
	if (s->was_stopped)
		tt_bounds_end_at_stop(s->trace, &s->bounds);
	tt_for_each_lane(n, s->trace)
		s->lanes[n].follower.end = s->bounds.rings[n].end.head;
}

enum tt_stream_state tt_stream_state(const struct tt_stream *s)
{
	return s->state;
}

struct tt_stream *tt_stream_open(struct tt_trace *trace, void (*wake)(void *data), void *data)
{
	struct tt_stream *s = kvzalloc(struct_size(s, lanes, trace->nlanes), GFP_KERNEL);
	struct tt_ring_bounds *rings = kvmalloc_array(trace->nlanes, sizeof(*rings), GFP_KERNEL);

	if (!s || !rings) {
		kvfree(rings);
		kvfree(s);
		return NULL;
	}
	s->trace = trace;
	s->bounds.rings = rings;
	tt_read_follow(trace, &s->bounds);

	s->now = s->bounds.until.ticks;
	s->at_start.missed = s->bounds.missed_ever - s->bounds.missed;
	tt_for_each_lane(n, trace) {
		tt_follower_start(&s->lanes[n].follower, tt_lane_ring(trace, n), tt_lane_cpu(n),
				  &rings[n].start, wake, data);
		s->lanes[n].reached = s->bounds.since.ticks;
		s->at_start.dropped += rings[n].emptied.dropped;
		s->trimmed += tt_events_between(&rings[n].emptied, &rings[n].start);
	}
	return s;
}

void tt_stream_close(struct tt_stream *s, bool saved)
{
	struct tt_totals totals;

	tt_for_each_lane(n, s->trace)
		tt_follower_stop(&s->lanes[n].follower);
	/* A recording's own trace goes with the recording. */
	saved &= s->whole && s->trace == tt_main_trace;
	tt_read_unfollow(s->trace, saved ? &s->bounds : NULL);
	/* As a read to the end does, this ends the freeze that ended the stream, but no later one. */
	tt_read_totals(s->trace, &totals);
	if (saved && s->was_stopped && tt_freeze_pauses(s->trace->rings) == s->pauses &&
	    totals.emptyings == s->bounds.emptyings)
		tt_read_clear(s->trace);
	kvfree(s->bounds.rings);
	kvfree(s);
}
