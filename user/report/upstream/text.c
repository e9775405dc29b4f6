#include "report/upstream/text.h"

#include "base/phrase.h"
#include "page/table.h"

#define IDS_SHOWN 3

static void add_columns(struct table *table, const char *headings)
{
	autofree char *copy = xstrdup(headings);

	/* A leading '>' aligns a column to the right. */
	for (char *rest = copy, *heading; (heading = strsep(&rest, "|"));)
		if (*heading == '>')
			table_right_column(table, heading + 1);
		else
			table_left_column(table, heading);
}

static void add_number(struct table *table, bool known, long number)
{
	if (known)
		table_cell(table, TONE_PLAIN, "%ld", number);
	else
		table_cell(table, TONE_DIM, "?");
}

static void add_release(struct table *table, const struct engine *engine,
			const struct release *release)
{
	table_cell(table, TONE_PLAIN, "%s",
		   release ? version_format(engine, &release->version).text : "no fix known");
}

static void print_warning(FILE *out, const struct history *history)
{
	autofree char *warning = coverage_warning(history);

	if (warning)
		terminal_print(out, TONE_WARN, "Warning, %s: %s\n", history->engine->id, warning);
}

static void print_exposures(FILE *out, const struct pin *pin, day_t as_of)
{
	autotable struct table table = { .indent = 2 };

	add_columns(&table, "exposed to|class|>days|fixed in|");
	vec_each(open, &pin->exposed) {
		table_cell(&table, TONE_BAD, "%s", open->advisory->id);
		table_cell(&table, TONE_PLAIN, "%s",
			   impact_names[open->advisory->classification->impact]);
		add_number(&table, open->since, as_of - open->since);
		add_release(&table, open->advisory->engine, open->fix);
		table_cell(&table, TONE_BAD, "%s",
			   open->declined ? "declined by the distribution" : "");
	}
	if (pin->exposed.count) {
		fputc('\n', out);
		table_print(&table, out);
	}
	if (pin->undecided.count)
		terminal_print(out, TONE_WARN, "  Advisories that cannot be decided for it: %zu\n",
			       pin->undecided.count);
}

static void print_pin_log(FILE *out, const struct pin_history *log)
{
	autotable struct table table = { .indent = 2 };

	if (!log->changes.count)
		return;
	add_columns(&table, "pinned on|commit|version|file");
	vec_each(change, &log->changes) {
		table_cell(&table, TONE_PLAIN, "%s", date_format(change->date).text);
		table_cell(&table, TONE_DIM, "%.9s", change->commit);
		table_cell(&table, TONE_PLAIN, "%s%s", change->version ?: "?",
			   change->revert ? " (reverted to)" : "");
		table_cell(&table, TONE_DIM, "%s", change->path);
	}
	fputc('\n', out);
	table_print(&table, out);
	if (!log->since)
		terminal_print(out, TONE_WARN,
			       "  The clone is shallow, so the pin may be older.\n");
}

static void print_pin(FILE *out, const struct cadence *cadence)
{
	const struct history *history = &cadence->engines.items[0].history;
	const struct installation *installation = &cadence->query->installation;
	const struct pin *pin = &cadence->pin;
	bool bad = pin->verdict >= PIN_FROZEN, good = pin->verdict == PIN_CURRENT && !pin->stale;

	terminal_print(out,
		       bad    ? TONE_BAD
		       : good ? TONE_GOOD
			      : TONE_WARN,
		       "%s%s%s is %s on %s: %s.\n", history->engine->title,
		       installation->text ? " " : "", installation->text ?: "",
		       pin_verdict_name(pin->verdict) ?: "undecided",
		       date_format(history->as_of).text, pin->because);
	if (pin->since)
		terminal_print(out, TONE_PLAIN, "  %s %s, %d day%s before.\n",
			       streq(pin->since_source, "release") ? "Released on" : "Pinned since",
			       date_format(pin->since).text, history->as_of - pin->since,
			       plural(history->as_of - pin->since));
	if (pin->releases_known && pin->latest)
		terminal_print(out, TONE_PLAIN, "  %zu release%s behind; the latest known is %s.\n",
			       pin->releases_behind, plural(pin->releases_behind),
			       version_format(history->engine, &pin->latest->version).text);
	if (history->releases.count && is_stale(history->releases_through, history->as_of))
		terminal_print(out, TONE_WARN, "  The list of releases may lack newer ones.\n");
	if (installation->version.packaged)
		terminal_print(out, TONE_PLAIN, "  A distribution's build, judged by %s.\n",
			       exposure_grounds(history, installation));
	print_exposures(out, pin, history->as_of);
	print_pin_log(out, &pin->log);
	fputc('\n', out);
}

static void print_lags(FILE *out, const struct engine_cadence *own)
{
	autotable struct table table = { .indent = 2 };

	add_columns(&table, "advisory|disclosed|first fix|released|>days");
	vec_each(lag, &own->lags) {
		table_cell(&table, TONE_PLAIN, "%s", lag->advisory->id);
		table_cell(&table, TONE_PLAIN, "%s", date_format(lag->advisory->disclosed).text);
		add_release(&table, own->history.engine, lag->fix);
		table_cell(&table, TONE_PLAIN, "%s",
			   lag->fix ? date_format(lag->fix->date).text : "");
		add_number(&table, lag->measured, lag->days);
	}
	fputc('\n', out);
	table_print(&table, out);
}

void cadence_print(FILE *out, const struct cadence *cadence)
{
	autotable struct table table = { .indent = 2 };

	if (cadence->has_pin)
		print_pin(out, cadence);
	terminal_print(out, TONE_BOLD,
		       "Upstream: days from disclosure to the first fixed release\n");
	add_columns(&table, "engine|model|>advisories|>P50|>P95|>min|>max");
	vec_each(own, &cadence->engines) {
		const int figures[] = { own->p50, own->p95, own->min, own->max };

		table_cell(&table, TONE_PLAIN, "%s", own->history.engine->id);
		table_cell(&table, TONE_PLAIN, "%s", disclosure_model_name(own->model));
		add_number(&table, own->history.coverage.status != COVERAGE_NOT_COLLECTED,
			   own->measured);
		array_each(figure, figures)
			add_number(&table, own->measured, *figure);
	}
	table_print(&table, out);
	if (cadence->engines.count == 1 && !cadence->has_pin &&
	    cadence->engines.items[0].lags.count)
		print_lags(out, &cadence->engines.items[0]);
	vec_each(own, &cadence->engines)
		print_warning(out, &own->history);
}

static void print_evidence(FILE *out, const struct posture *posture)
{
	autotable struct table table = { .indent = 2 };

	terminal_print(out, TONE_BOLD, "\n%s", posture->name);
	terminal_print(out, TONE_DIM, "  %s on %s\n", posture->scanned ? "scanned" : "surveyed",
		       date_format(posture->date).text);
	add_columns(&table, "||");
	vec_each(piece, &posture->evidence) {
		table_cell(&table, piece->kind == EVIDENCE_STALE ? TONE_WARN : TONE_PLAIN, "%s",
			   evidence_kind_name(piece->kind));
		if (piece->line)
			table_cell(&table, TONE_ACCENT, "%s:%zu", piece->path, piece->line);
		else
			table_cell(&table, TONE_ACCENT, "%s", piece->path ?: "");
		table_cell(&table, TONE_PLAIN, "%s", piece->detail);
	}
	table_print(&table, out);
	if (!posture->oss_fuzz_checked)
		terminal_print(
			out, TONE_WARN,
			"  A project's tree need not mention OSS-Fuzz; --oss-fuzz looks there.\n");
	if (posture_is_unmeasured(posture))
		terminal_print(out, TONE_WARN,
			       "  No advisories and no fuzzer: unmeasured, not safe.\n");
}

void fuzzing_print(FILE *out, const posture_list *postures)
{
	static const enum tone tones[] = { TONE_DIM, TONE_GOOD, TONE_WARN, TONE_BAD };
	autotable struct table table = { 0 };

	add_columns(&table, "engine|>tier|>targets|CI|OSS-Fuzz|>fixes credited|");
	vec_each(posture, postures) {
		const char *enrolled = posture_find(posture, EVIDENCE_OSS_FUZZ) ? "yes" : "no";
		int tier = posture_tier(posture);

		table_cell(&table, TONE_PLAIN, "%s", posture->name);
		table_cell(&table, tones[tier], "%c", "?123"[tier]);
		add_number(&table, posture->targets != NOT_COUNTED, posture->targets);
		table_cell(&table, TONE_PLAIN, "%s", posture_ci(posture) ?: "?");
		table_cell(&table, TONE_PLAIN, "%s", posture->oss_fuzz_checked ? enrolled : "?");
		add_number(&table, posture->fixes_credited != NOT_COUNTED, posture->fixes_credited);
		table_cell(&table, TONE_DIM, "%s", tier_meaning(tier));
	}
	table_print(&table, out);
	vec_each(posture, postures)
		if (posture_tier(posture))
			print_evidence(out, posture);
}

static void add_news(struct table *table, const id_list *ids)
{
	autofree char *text = join_some(ids, ", ", IDS_SHOWN);

	table_cell(table, TONE_WARN, "%s", text);
}

void update_print(FILE *out, const struct update *update)
{
	autotable struct table table = { .indent = 2 };

	terminal_print(out, TONE_BOLD,
		       "Read %s record%s, of which %s concerned no engine, into %s\n",
		       format_count(update->records_read).text, plural(update->records_read),
		       format_count(update->records_ignored).text, update->store);
	add_columns(&table, "engine|coverage|surveyed|>releases|>new|>advisories|new");
	vec_each(own, &update->engines) {
		const struct coverage *coverage = &own->history.coverage;

		table_cell(&table, TONE_PLAIN, "%s", own->history.engine->id);
		table_cell(&table, coverage->status == COVERAGE_COMPLETE ? TONE_PLAIN : TONE_WARN,
			   "%s", coverage_status_name(coverage->status));
		table_cell(&table, coverage->stale ? TONE_WARN : TONE_PLAIN, "%s",
			   coverage->through ? date_format(coverage->through).text : "never");
		add_number(&table, own->history.releases.count, own->history.releases.count);
		add_number(&table, true, own->new_releases);
		add_number(&table, coverage->status != COVERAGE_NOT_COLLECTED,
			   own->history.advisories.count);
		add_news(&table, &own->new_advisories);
	}
	table_print(&table, out);
	if (update->database.exploited.date)
		terminal_print(out, TONE_PLAIN, "CISA's list of %s has %zu kernel bugs.\n",
			       date_format(update->database.exploited.date).text,
			       update->database.exploited.ids.count);
}
