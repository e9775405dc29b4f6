/* The three axes that come from the public record, for the engine and version being audited. */
#include "audit/axis.h"
#include "upstream/document.h"
#include "upstream/fuzzing/posture.h"
#include "upstream/package.h"
#include "upstream/store.h"

#define IDS_SHOWN 3

struct state {
	struct query query;
	struct cves cves;
	struct cadence cadence;
	posture_list postures;
};

static int parse_day(const char *option, const char *text, day_t *day)
{
	int rc = text ? date_parse(text, day) : 0;

	return rc < 0 ? fail_context(rc, "%s", option) : 0;
}

static int check(const struct audit_settings *settings)
{
	day_t as_of = date_today(), since = DAY_UNKNOWN;
	const struct engine *engine = NULL;

	TRY(parse_day("--as-of", settings->as_of, &as_of));
	TRY(parse_day("--pinned-since", settings->pinned_since, &since));
	if (since > as_of)
		return fail_input(EINVAL, "--pinned-since is after %s", date_format(as_of).text);
	if (settings->engine)
		TRY(engine_parse(settings->engine, &engine));
	return engine && settings->version ? installation_check_text(engine, settings->version) : 0;
}

/* A package of this host is judged by its whole version, its changelog and its distribution. */
static void place_subject(const struct subject *subject, struct query *query)
{
	const struct engine_identity *identity = &subject->identity;
	struct installation *installation = &query->installation;
	struct version detected, packaged;

	if (!version_parse(query->engine, subject->version, &detected) ||
	    !version_parse(query->engine, identity->package_version, &packaged) ||
	    packaged.forked || version_compare(&detected, &packaged) != 0) {
		installation_init(installation, query->engine, subject->version);
		installation_find_changelog(installation, query->engine,
					    query->engine->package_on_host);
		return;
	}
	installation_init(installation, query->engine, identity->package_version);
	installation_find_changelog(installation, query->engine, identity->package);
	if (!installation->distribution || !strchr(installation->distribution, ':')) {
		free(installation->distribution);
		installation->distribution = distribution_of_host();
	}
}

static int ask(const struct audit *audit, struct query *query)
{
	query->engine = engine_by_name(audit->subject.engine);
	if (!query->engine)
		return fail_host(ENOTSUP, "the engine is unknown; give --engine");
	query->as_of = date_today();
	TRY(parse_day("--as-of", audit->settings->as_of, &query->as_of));
	place_subject(&audit->subject, query);
	return store_load_all(NULL, &query->database);
}

static void release(void *given)
{
	struct state *state = given;

	cves_free(&state->cves);
	cadence_free(&state->cadence);
	posture_list_free(&state->postures);
	query_free(&state->query);
}

static int conclude_cves(struct audit *audit, void *given)
{
	struct state *state = given;

	TRY(ask(audit, &state->query));
	cves_compute(&state->query, DEFAULT_WINDOW_MONTHS, &state->cves);
	return 0;
}

/* One finding for all the advisories that the version is open to, of escapes or of the rest. */
static void report_exposure(const struct engine_cves *own, bool escapes,
			    struct axis_outcome *outcome)
{
	autobuffer struct buffer ids = { 0 };
	size_t count = 0;

	vec_each(row, &own->rows)
		if (row->exposure.affected == ANSWER_YES &&
		    (row->advisory->classification->impact == IMPACT_ESCAPE) == escapes &&
		    ++count <= IDS_SHOWN)
			buffer_printf(&ids, "%s%s", ids.size ? ", " : "", row->advisory->id);
	if (count > IDS_SHOWN)
		buffer_printf(&ids, " and %zu more", count - IDS_SHOWN);
	if (count && own->upgrade_to)
		buffer_printf(&ids, "; upgrade to %s",
			      version_format(own->history.engine, &own->upgrade_to->version).text);
	if (count)
		outcome_add_finding(outcome, escapes ? SEVERITY_HIGH : SEVERITY_MEDIUM, "%s: %s",
				    escapes ? "known escapes" : "known flaws", ids.data);
}

static void judge_cves(const void *given, struct axis_outcome *outcome)
{
	const struct state *state = given;
	const struct engine_cves *own = &state->cves.engines.items[0];
	const struct installation *installation = &state->query.installation;
	autofree char *warning = coverage_warning(&own->history);
	bool placed = version_is_set(&installation->version);

	if (own->signal == SIGNAL_NOT_COLLECTED) {
		outcome->reason = take(warning);
		outcome->headline = xstrdup("not collected");
		return;
	}
	report_exposure(own, true, outcome);
	report_exposure(own, false, outcome);
	if (!placed)
		outcome_add_finding(outcome, SEVERITY_MEDIUM, "%s; give --version",
				    installation->text ? "the version is not one of upstream's"
						       : "the engine's version is unknown");
	else if (own->undecided)
		outcome_add_finding(outcome, SEVERITY_MEDIUM,
				    "the records do not say whether %zu more advisories apply",
				    own->undecided);
	if (own->signal == SIGNAL_NONE)
		outcome_add_finding(outcome, SEVERITY_LOW,
				    "no advisories in %d months is no signal", state->cves.months);
	if (warning)
		outcome_add_finding(outcome, SEVERITY_LOW, "%s", warning);
	outcome->verdict = own->exposed_escape	     ? AXIS_FAIL
			   : outcome->findings.count ? AXIS_PARTIAL
						     : AXIS_PASS;
	outcome->headline =
		xasprintf("%zu in %d months (%zu Escape); %s%s%s", own->count, state->cves.months,
			  own->classes[IMPACT_ESCAPE], placed ? "exposed to " : "exposure unknown",
			  placed ? format_count(own->exposed).text : "",
			  placed && installation->version.packaged && !installation->has_changelog
				  ? " by upstream version"
				  : "");
}

static void write_cves(const void *given, struct json_writer *json)
{
	cves_write_members(json, &((const struct state *)given)->cves);
}

static int conclude_cadence(struct audit *audit, void *given)
{
	struct state *state = given;
	day_t since = DAY_UNKNOWN;

	TRY(ask(audit, &state->query));
	TRY(parse_day("--pinned-since", audit->settings->pinned_since, &since));
	cadence_compute(&state->query, &state->cadence);
	return cadence_judge_pin(&state->cadence, since, NULL);
}

static void judge_cadence(const void *given, struct axis_outcome *outcome)
{
	const struct pin *pin = &((const struct state *)given)->cadence.pin;
	const char *verdict = pin_verdict_name(pin->verdict);

	outcome->headline = xasprintf("%s: %s", verdict ?: "undecided", pin->because);
	if (pin->verdict == PIN_UNDECIDED) {
		outcome->reason = xstrdup(pin->because);
	} else if (pin->verdict == PIN_CURRENT) {
		outcome->verdict = pin->stale ? AXIS_PARTIAL : AXIS_PASS;
		if (pin->stale)
			outcome_add_finding(outcome, SEVERITY_LOW,
					    "current only by stale facts; run `sandgauge update`");
	} else {
		outcome->verdict = pin->verdict == PIN_MODERATE ? AXIS_PARTIAL : AXIS_FAIL;
		outcome_add_finding(outcome,
				    pin->verdict == PIN_MODERATE ? SEVERITY_LOW : SEVERITY_MEDIUM,
				    "patching is %s", outcome->headline);
	}
}

static void write_cadence(const void *given, struct json_writer *json)
{
	cadence_write_members(json, &((const struct state *)given)->cadence);
}

static int conclude_fuzzing(struct audit *audit, void *given)
{
	struct state *state = given;

	TRY(ask(audit, &state->query));
	posture_built_in(state->query.engine, vec_push(&state->postures));
	posture_count_advisories(&state->postures.items[0], &state->query);
	return 0;
}

static void judge_fuzzing(const void *given, struct axis_outcome *outcome)
{
	static const enum axis_verdict verdicts[] = { AXIS_PASS, AXIS_PARTIAL, AXIS_FAIL };
	const struct posture *posture = &((const struct state *)given)->postures.items[0];
	int tier = posture_tier(posture);

	outcome->verdict = verdicts[tier - 1];
	outcome->headline = xasprintf("tier %d: %s", tier, tier_meaning(tier));
	if (posture_is_unmeasured(posture))
		outcome_add_finding(outcome, SEVERITY_MEDIUM,
				    "%s has no advisories and no fuzzer: unmeasured, not safe",
				    posture->engine->title);
}

static void write_fuzzing(const void *given, struct json_writer *json)
{
	fuzzing_write_members(json, &((const struct state *)given)->postures);
}

#define PUBLIC_RECORD_AXIS(kind, place)                                              \
	static const struct axis kind##_axis = { .name = #kind,                      \
						 .position = (place),                \
						 .state_size = sizeof(struct state), \
						 .check = check,                     \
						 .conclude = conclude_##kind,        \
						 .judge = judge_##kind,              \
						 .write = write_##kind,              \
						 .release = release };               \
	REGISTRY_ADD(axes, kind##_axis)

PUBLIC_RECORD_AXIS(cves, 40);
PUBLIC_RECORD_AXIS(cadence, 50);
PUBLIC_RECORD_AXIS(fuzzing, 60);
