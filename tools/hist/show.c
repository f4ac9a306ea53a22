// SPDX-License-Identifier: GPL-2.0
#include "hist/show.h"

#define BAR	"########################################"

struct duration {
	char text[24];
};

/* To @digits significant digits, but to no fraction of a ns. */
static struct duration in_words(double ns, int digits)
{
	static const char * const units[] = { "ns", "us", "ms", "s" };
	struct duration d;
	size_t unit = 0;

	for (; ns >= 999.95 && unit + 1 < ARRAY_SIZE(units); unit++)
		ns /= 1000;
	digits -= 1 + (ns >= 9.9995) + (ns >= 99.995) + (ns >= 999.95);
	snprintf(d.text, sizeof(d.text), "%.*f %s", unit ? max(digits, 0) : 0, ns, units[unit]);
	return d;
}

#define EDGE(bin)	(in_words(histogram_edge(bin), 1).text)
#define FIGURE(ns)	(in_words(ns, 4).text)

static void show_title(const struct table_row *row)
{
	char *comm = escaped(row->comm, "");

	fputs(row->function, stdout);
	if (row->key.by == BY_COMM)
		printf(" by %s", comm);
	else if (row->key.by == BY_PID)
		printf(" by %s (pid %u)", comm, row->key.number);
	else if (row->key.by == BY_CPU)
		printf(" on CPU %u", row->key.number);
	else if (row->key.by == BY_INTERRUPT)
		printf(" in interrupts");
	else if (row->key.by == BY_NO_ROOM)
		printf(" for all other keys");
	putchar('\n');
	free(comm);
}

static void show_bars(const struct histogram *h)
{
	u64 calls[HISTOGRAM_BINS], highest = 0;

	for (unsigned int bin = 0; bin < HISTOGRAM_BINS; bin++) {
		calls[bin] = histogram_calls_in(h, bin);
		highest = max(highest, calls[bin]);
	}
	for (unsigned int bin = 0; histogram_edge(bin) <= h->most; bin++) {
		int len = (calls[bin] * strlen(BAR) + highest - 1) / highest;

		if (histogram_edge(bin + 1) > h->least)
			printf("%8s to %6s %10llu%s%.*s\n", EDGE(bin), EDGE(bin + 1), calls[bin],
			       len ? "  " : "", len, BAR);
	}
}

static void show_figures(const struct histogram *h)
{
	static const unsigned int thousandths[] = { 500, 900, 990, 999 };

	printf("%10llu  %8s  %8s", h->calls, FIGURE(h->least), FIGURE(h->sum / h->calls));
	for (size_t i = 0; i < ARRAY_SIZE(thousandths); i++)
		printf("  %8s", FIGURE(histogram_quantile(h, thousandths[i])));
	printf("  %8s  ", FIGURE(h->most));
}

void show_table(struct table *t)
{
	u64 without_room = 0;

	if (!t->count)
		return;
	table_sort(t);
	for (size_t i = 0; i < t->count; i++) {
		putchar('\n');
		show_title(t->rows[i]);
		show_bars(&t->rows[i]->histogram);
	}
	printf("\n%10s  %8s  %8s  %8s  %8s  %8s  %8s  %8s  %s\n",
	       "calls", "min", "mean", "median", "p90", "p99", "p99.9", "max", "function");
	for (size_t i = 0; i < t->count; i++) {
		show_figures(&t->rows[i]->histogram);
		show_title(t->rows[i]);
		if (t->rows[i]->key.by == BY_NO_ROOM)
			without_room += t->rows[i]->histogram.calls;
	}
	puts("The percentiles are within 1% of the exact ones.");
	if (without_room)
		printf("Only the first %d keys have rows of their own; the others made %llu call%s.\n",
		       MAX_KEYS, without_room, plural(without_room));
}

/* Of several rows, no one's percentiles stand for all. */
void show_progress(const struct table *t, u64 calls, u64 lost)
{
	const struct histogram *h = t->count == 1 ? &t->rows[0]->histogram : NULL;

	if (h)
		progress("%llu call%s, %llu lost; median %s, p99 %s, max %s", calls, plural(calls), lost,
			 FIGURE(histogram_quantile(h, 500)), FIGURE(histogram_quantile(h, 990)),
			 FIGURE(h->most));
	else
		progress("%llu call%s, %llu lost", calls, plural(calls), lost);
}
