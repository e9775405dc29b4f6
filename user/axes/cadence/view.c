/* Releases, advisories and the pin over time. Positions are percentages, so text never shrinks. */
#include "audit/view.h"
#include "axes/cadence/summary.h"
#include "base/date.h"
#include "page/icons.h"
#include "page/json_table.h"
#include "page/markup.h"

#define DAYS_A_YEAR 365
#define MARGIN_DAYS 45
#define MOST_YEARS 30
#define MOST_YEAR_LABELS 7
/* Advisories closer than this share of the width are stacked. */
#define STACK_SLOTS 36
#define HIGHEST_STACK 6
#define STACK_STEP 13

struct span {
	day_t from, to;
};

struct event {
	const cJSON *advisory;
	day_t day;
	int level;
};

typedef VEC(struct event) event_list;

static day_t day_at(const cJSON *object, const char *path)
{
	return date_from_iso(json_text(object, path));
}

static day_t last_day(const struct saved_audit *audit)
{
	return day_at(saved_axis(audit, "cadence")->json, "as_of") ?: date_from_iso(audit->as_of);
}

static bool has_timeline(const struct saved_audit *audit)
{
	return last_day(audit) &&
	       (json_first(json_array(pin_of(audit)->engine, "releases")) ||
		json_first(json_array(cves_of(audit)->engine, "advisories"))) &&
	       !audit->published;
}

static void include_day(struct span *span, day_t day)
{
	if (day && (!span->from || day < span->from))
		span->from = day;
}

/* One span for all subjects, so that their pictures line up. */
static struct span common_span(const audit_list *audits)
{
	struct span span = { 0 };

	vec_each(subject, audits) {
		const struct saved_audit *audit = *subject;

		if (!has_timeline(audit))
			continue;
		span.to = last_day(audit) > span.to ? last_day(audit) : span.to;
		include_day(&span, last_day(audit) - 2 * DAYS_A_YEAR);
		include_day(&span, day_at(saved_axis(audit, "cves")->json, "window.from"));
		include_day(&span, date_from_iso(pin_of(audit)->since));
		vec_each(exposure, &cves_of(audit)->exposures)
			include_day(&span, day_at(exposure->advisory, "disclosed"));
	}
	span.from -= MARGIN_DAYS;
	if (span.from < span.to - MOST_YEARS * DAYS_A_YEAR)
		span.from = span.to - MOST_YEARS * DAYS_A_YEAR;
	return span;
}

static bool within(struct span span, day_t day)
{
	return day && day >= span.from && day <= span.to;
}

static double percent(struct span span, day_t day)
{
	return day < span.from ? 0 : 98.0 * (day - span.from) / (span.to - span.from);
}

/* Returns the height of the highest stack. */
static int stack_advisories(const struct saved_audit *audit, struct span span, event_list *events)
{
	int heights[STACK_SLOTS] = { 0 }, highest = 1;

	json_each(advisory, json_array(cves_of(audit)->engine, "advisories")) {
		day_t day = day_at(advisory, "disclosed");
		int *height;

		if (!within(span, day))
			continue;
		height = &heights[(int)(percent(span, day) * STACK_SLOTS / 100)];
		*vec_push(events) = (struct event){ advisory, day, *height % HIGHEST_STACK };
		if (++*height > highest && *height <= HIGHEST_STACK)
			highest = *height;
	}
	return highest;
}

static void draw_years(FILE *out, struct span span, int bottom)
{
	int step = 1 + (span.to - span.from) / DAYS_A_YEAR / MOST_YEAR_LABELS;

	for (int year = (int)strtol(date_format(span.to).text, NULL, 10);; year -= step) {
		autofree char *first = xasprintf("%d-01-01", year);
		day_t day = date_from_iso(first);

		if (!within(span, day))
			return;
		markup(out,
		       "<line class=\"rule\" x1=\"%.2f%%\" x2=\"%.2f%%\" y1=\"18\" y2=\"%d\"/>"
		       "<text class=\"middle small dim\" x=\"%.2f%%\" y=\"%d\">%d</text>\n",
		       percent(span, day), percent(span, day), bottom, percent(span, day),
		       bottom + 14, year);
	}
}

static void draw_window(FILE *out, const struct saved_audit *audit, struct span span, int bottom)
{
	day_t from = day_at(saved_axis(audit, "cves")->json, "window.from");
	double end = percent(span, last_day(audit));

	if (from && from < last_day(audit))
		markup(out,
		       "<rect class=\"lane\" x=\"%.2f%%\" width=\"%.2f%%\" y=\"18\" height=\"%d\" rx=\"4\"/>"
		       "<text class=\"end small dim\" x=\"%.2f%%\" y=\"11\">window, to %s</text>\n",
		       percent(span, from), end - percent(span, from), bottom - 18, end,
		       date_format(last_day(audit)).text);
}

static void draw_advisory(FILE *out, const struct event *event, struct span span, int base)
{
	static const char *const shapes[2][2] = { { "advisory", "advisory-open" },
						  { "escape", "escape-open" } };
	const char *class = json_string(event->advisory, "class") ?: "unclassified";
	const cJSON *affected = json_member(event->advisory, "affected");

	markup(out, "<svg x=\"%.2f%%\" class=\"loose\"><title>%s, %s, %s</title>",
	       percent(span, event->day), json_id(event->advisory), class,
	       date_format(event->day).text);
	icon_at(out,
		cJSON_IsBool(affected) ? shapes[streq(class, "Escape")][!!cJSON_IsTrue(affected)]
				       : "unknown",
		0, base - event->level * STACK_STEP);
	fputs("</svg>\n", out);
}

static void draw_releases(FILE *out, const struct saved_audit *audit, struct span span, int y)
{
	json_each(release, json_array(pin_of(audit)->engine, "releases")) {
		day_t day = day_at(release, "date");

		if (within(span, day) && !json_is_true(release, "prerelease"))
			markup(out,
			       "<line class=\"tick\" x1=\"%.2f%%\" x2=\"%.2f%%\" y1=\"%d\" y2=\"%d\">"
			       "<title>%s, %s</title></line>\n",
			       percent(span, day), percent(span, day), y - 6, y + 6,
			       json_string(release, "version") ?: "", date_format(day).text);
	}
}

static void draw_pin(FILE *out, const struct saved_audit *audit, struct span span, int y)
{
	day_t since = date_from_iso(pin_of(audit)->since);
	double end = percent(span, last_day(audit));

	if (since && since <= last_day(audit))
		markup(out,
		       "<line class=\"pin\" x1=\"%.2f%%\" x2=\"%.2f%%\" y1=\"%d\" y2=\"%d\"/>"
		       "<text class=\"end small\" x=\"%.2f%%\" y=\"%d\">since %s</text>\n",
		       percent(span, since), end, y + 6, y + 6, end, y - 3,
		       date_format(since).text);
	else
		markup(out,
		       "<text class=\"end small dim\" x=\"%.2f%%\" y=\"%d\">its date is unknown</text>",
		       end, y + 4);
}

static void draw_subject(FILE *out, const struct saved_audit *audit, struct span span)
{
	autovec event_list events = { 0 };
	int advisories = 22 + STACK_STEP * stack_advisories(audit, span, &events);
	int releases = advisories + 26, pin = releases + 28, bottom = pin + 18;

	markup(out,
	       "<figure class=\"card wide\"><h3>%s<small>%s, pin %s</small></h3><div class=\"timeline\">"
	       "<svg height=\"%d\" aria-hidden=\"true\"><text y=\"%d\">CVEs</text>"
	       "<text y=\"%d\">Releases</text><text y=\"%d\">Pin</text></svg>\n"
	       "<svg class=\"loose\" height=\"%d\" role=\"img\""
	       " aria-label=\"Releases, advisories and the pin of %s\">\n",
	       audit->name, engine_description(audit).text, pin_of(audit)->verdict ?: "unknown",
	       bottom + 18, advisories + 4, releases + 4, pin + 8, bottom + 18, audit->name);
	draw_window(out, audit, span, bottom);
	draw_years(out, span, bottom);
	draw_releases(out, audit, span, releases);
	vec_each(event, &events)
		draw_advisory(out, event, span, advisories);
	draw_pin(out, audit, span, pin);
	fputs("</svg></div>", out);
	if (!cves_of(audit)->fresh || cves_of(audit)->partial)
		markup(out,
		       "<p class=\"footnote\">The facts are %s: a gap need not be a quiet spell.</p>",
		       cves_of(audit)->partial ? "incomplete" : "stale");
	fputs("</figure>\n", out);
}

static void draw(FILE *out, const audit_list *audits)
{
	struct span span = common_span(audits);

	if (!span.to)
		return;
	fputs("<h2>Releases, CVEs and the pin</h2>\n<p class=\"lede\">The bar runs from the day this "
	      "version was pinned or released. A solid shape is an advisory that still affects it.</p>\n",
	      out);
	legend(out, "escape-open", "Escape, exposed", "advisory-open", "other, exposed", "escape",
	       "Escape, not exposed", "advisory", "other, not exposed", "unknown",
	       "exposure unknown", "release", "release");
	vec_each(subject, audits)
		if (has_timeline(*subject))
			draw_subject(out, *subject, span);
}

static void show_pin(struct page *page, const struct saved_audit *audit, const cJSON *axis)
{
	page_json_fields(page, json_object(axis, "pin"),
			 FIELDS({ "Version", "version" }, { "Verdict", "verdict" },
				{ "Because", "because" }, { "Judged by", "basis" },
				{ "Pinned since", "since" },
				{ "Releases behind", "releases_behind" },
				{ "Newest known release", "latest" }));
	page_json_rows(page, json_path(axis, "pin.exposed"),
		       FIELDS({ "Exposed to", "id" }, { "Class", "class" }, { "Days", "days" },
			      { "Fixed in", "fix" }));
	page_json_fields(page, pin_of(audit)->engine,
			 FIELDS({ "Upstream's disclosure model", "model" },
				{ "Days from disclosure to fix, P50", "lag_days.p50" },
				{ "Days from disclosure to fix, P95", "lag_days.p95" }));
}

const struct axis_view cadence_view = { .evidence = show_pin, .draw = draw };
