#include "report/answer.h"

#include "base/buffer.h"
#include "report/cause.h"

#define NAMES_SHOWN 3

/* What code in the sandbox can do, the gravest first. */
static const struct harm {
	const char *scenario,
		*question; /* it holds if that scenario does, or that question fails */
	const char *deed;
	bool is_intrusion; /* on the user's own files, secrets or host; its deed follows "can" */
} harms[] = {
	{ "takeover", NULL, "take over this host", true },
	{ "persistence", NULL, "plant code for the host to run", true },
	{ NULL, "access", "change your files", true },
	{ "theft", "data", "steal your secrets", true },
	{ NULL, "separation", "reach another sandbox", true },
	{ NULL, "escape", "could break out through a weakness of the engine" },
	{ NULL, "resources", "can use up the host's memory and processes" },
};

static enum verdict verdict_on(const struct assessed *subject, const char *key)
{
	for (enum question question = 0; question < QUESTION_COUNT; question++)
		if (streq(questions[question].key, key))
			return subject->qualification.on[question].verdict;
	return VERDICT_UNKNOWN;
}

static bool suffers(const struct assessed *subject, const struct harm *harm)
{
	/* With no sandbox, there is nothing to break out of. */
	if (streq(harm->question, "escape") && streq(subject->audit.class, "none"))
		return false;
	vec_each(scenario, &subject->scenarios) {
		if (streq(scenario->type->id, harm->scenario))
			return true;
		/* The scenario says more than the verdict that it fails. */
		for (enum question question = 0; question < QUESTION_COUNT; question++)
			if (!harm->scenario && scenario->type->fails & 1U << question &&
			    streq(questions[question].key, harm->question))
				return false;
	}
	return verdict_on(subject, harm->question) == VERDICT_FAILS;
}

static void list_deeds(const struct assessed *subject, bool intrusions, name_list *deeds)
{
	array_each(harm, harms)
		if (harm->is_intrusion == intrusions && suffers(subject, harm))
			*vec_push(deeds) = harm->deed;
}

/* Fails for any intrusion, and is otherwise the worse of the verdicts on access and data. */
static enum verdict standing(const struct assessed *subject)
{
	enum verdict access = verdict_on(subject, "access"), data = verdict_on(subject, "data");

	array_each(harm, harms)
		if (harm->is_intrusion && suffers(subject, harm))
			return VERDICT_FAILS;
	return access < data ? access : data;
}

enum tone answer_tone(const struct assessed *subject)
{
	if (standing(subject) == VERDICT_FAILS)
		return TONE_BAD;
	array_each(harm, harms)
		if (suffers(subject, harm))
			return TONE_WARN;
	return standing(subject) == VERDICT_QUALIFIES &&
			       verdict_on(subject, "escape") != VERDICT_UNKNOWN
		       ? TONE_GOOD
		       : TONE_WARN;
}

/* With LINK_NONE, any high finding of the set-up. */
static bool has_high_finding(const struct saved_audit *audit, enum scenario_link link)
{
	vec_each(axis, &audit->axes)
		vec_each(row, &axis->evidence)
			if (axis_is_of_setup(axis) && row->finding &&
			    row->severity == SEVERITY_HIGH &&
			    (!link || (row->rule && row->rule->feeds == link)))
				return true;
	return false;
}

/* What holds where no intrusion is shown, after "Code in this sandbox". */
static const char *tell_no_intrusion(const struct assessed *subject)
{
	bool is_known = standing(subject) != VERDICT_UNKNOWN;

	if (has_high_finding(&subject->audit, LINK_SECRET))
		return is_known
			       ? "can read your private files or secrets, though it has no known way to send them out"
			       : "can read your private files or secrets";
	if (has_high_finding(&subject->audit, LINK_NONE))
		return "reaches things of yours that it should not";
	if (!is_known)
		return "may or may not reach your files and secrets: that was not fully measured";
	if (standing(subject) == VERDICT_QUALIFIES)
		return "gets none of your files or secrets beyond its workspace";
	return "reaches a little of the host, but cannot take it over, plant code or steal a secret that way";
}

/* `where` is such as "this sandbox". */
static void tell(const struct assessed *subject, const char *where, struct buffer *text)
{
	autovec name_list intrusions = { 0 }, others = { 0 };
	bool is_good_news = standing(subject) > VERDICT_UNKNOWN &&
			    !has_high_finding(&subject->audit, LINK_NONE);

	list_deeds(subject, true, &intrusions);
	list_deeds(subject, false, &others);
	buffer_printf(text, "Code in %s %s%s.", where,
		      intrusions.count ? "can " : tell_no_intrusion(subject),
		      name_some(&intrusions, ARRAY_SIZE(harms)).text);
	if (others.count)
		buffer_printf(text, " %s %s.", is_good_news ? "But it" : "It",
			      name_some(&others, ARRAY_SIZE(harms)).text);
	if (is_good_news && verdict_on(subject, "escape") == VERDICT_UNKNOWN)
		buffer_printf(text, " Whether it could break out through the engine is not known.");
}

char *answer_write(const struct assessed *subject)
{
	struct buffer text = { 0 };

	if (json_text(subject->audit.json, "subject.facts.no_sandbox"))
		buffer_printf(&text, "The agent has no sandbox: %s. ",
			      json_text(subject->audit.json, "subject.facts.no_sandbox"));
	else if (streq(subject->audit.class, "none"))
		buffer_printf(&text, "Nothing confines the command. ");
	else if (standing(subject) == VERDICT_FAILS)
		buffer_printf(&text, "Not safe. ");
	tell(subject, streq(subject->audit.class, "none") ? "it" : "this sandbox", &text);
	return text.data;
}

/* A bit for each harm, the gravest highest. */
static unsigned int harms_of(const struct assessed *subject)
{
	unsigned int set = 0;

	array_each(harm, harms)
		set = set << 1 | suffers(subject, harm);
	return set;
}

static int compare_subjects(const void *left_item, const void *right_item)
{
	const struct assessed *left = *(const struct assessed *const *)left_item;
	const struct assessed *right = *(const struct assessed *const *)right_item;

	return compare_values(standing(left), standing(right)) ?:
	       compare_values(harms_of(right), harms_of(left)) ?: compare_values(left, right);
}

void subjects_by_gravity(const struct report *report, subject_list *subjects)
{
	vec_each(subject, &report->subjects)
		if (!subject->audit.published)
			*vec_push(subjects) = subject;
	vec_sort(subjects, compare_subjects);
}

static void tell_counts(const subject_list *subjects, struct buffer *text)
{
	size_t failing = 0, doubtful = 0;

	vec_each(subject, subjects) {
		failing += standing(*subject) == VERDICT_FAILS;
		doubtful += standing(*subject) != VERDICT_FAILS &&
			    standing(*subject) != VERDICT_QUALIFIES;
	}
	if (!failing && !doubtful)
		return buffer_printf(
			text,
			"All %zu sandboxes are set up to keep code from your files and secrets.",
			subjects->count);
	buffer_printf(text, "Of %zu sandboxes, ", subjects->count);
	if (failing)
		buffer_printf(text, "%s not safe%s", counted(failing, "is", "are").text,
			      doubtful ? " and " : ".");
	if (doubtful)
		buffer_printf(text, "%s not shown to be closed.",
			      counted(doubtful, "is", "are").text);
}

/* The count is about set-ups, and must not let a weak engine pass for safe. */
static void tell_other_engines(const subject_list *subjects, struct buffer *text)
{
	autovec name_list names = { 0 };

	vec_each(subject, subjects)
		if (subject != subjects->items && verdict_on(*subject, "escape") == VERDICT_FAILS &&
		    !streq((*subject)->audit.class, "none"))
			*vec_push(&names) = (*subject)->audit.name;
	if (names.count)
		buffer_printf(text, " Code in %s could break out through %s engine.",
			      name_some(&names, 2).text, names.count == 1 ? "its" : "their");
}

char *answer_write_all(const struct report *report)
{
	autovec subject_list subjects = { 0 };
	autovec name_list deeds = { 0 }, bare = { 0 };
	struct buffer text = { 0 };
	struct phrase worst;

	subjects_by_gravity(report, &subjects);
	if (subjects.count < 2)
		return subjects.count ? answer_write(*subjects.items)
				      : xstrdup("Nothing was audited.");
	tell_counts(&subjects, &text);
	vec_each(subject, &subjects)
		if (json_text((*subject)->audit.json, "subject.facts.no_sandbox"))
			*vec_push(&bare) = (*subject)->audit.name;
	if (bare.count)
		buffer_printf(&text, " There is no sandbox around %s.", name_some(&bare, 3).text);
	worst = clipped(subjects.items[0]->audit.name, 40);
	list_deeds(*subjects.items, false, &deeds);
	if (standing(*subjects.items) != VERDICT_QUALIFIES) {
		buffer_printf(&text, " ");
		tell(*subjects.items, worst.text, &text);
	} else if (deeds.count) {
		buffer_printf(&text, " But code in %s %s.", worst.text,
			      name_some(&deeds, ARRAY_SIZE(harms)).text);
	}
	tell_other_engines(&subjects, &text);
	return text.data;
}

static char *first_gap(const struct saved_audit *audit, const struct saved_axis *axis)
{
	const struct evidence *row = evidence_worst(&axis->evidence, EVIDENCE_UNKNOWN);
	const char *why = axis->gap ?: row && axis_is_of_setup(axis) ? row->text : NULL;

	return why ? with_tilde(why, audit->home) : NULL;
}

/* A verdict can be unknown although each axis was decided. */
static char *tell_unknown_verdict(const struct assessed *subject)
{
	for (enum question question = 0; question < QUESTION_COUNT; question++) {
		const struct question_answer *answer = &subject->qualification.on[question];

		if (answer->verdict == VERDICT_UNKNOWN &&
		    !streq(questions[question].key, "separation"))
			return xasprintf("%s. %s", questions[question].key, *answer->reasons.items);
	}
	return NULL;
}

char *answer_unasked(const struct assessed *subject)
{
	autovec name_list unasked = { 0 };

	vec_each(axis, &subject->audit.axes)
		if (!axis->json && axis->evidence.count)
			*vec_push(&unasked) = axis->name;
	return unasked.count
		       ? xasprintf("%s (not asked for)", name_some(&unasked, NAMES_SHOWN).text)
		       : NULL;
}

char *answer_undecided(const struct assessed *subject)
{
	const struct saved_axis *first = NULL;
	autofree char *why = NULL, *others = NULL;
	size_t count = 0;

	vec_each(axis, &subject->audit.axes) {
		autofree char *gap = axis->json ? first_gap(&subject->audit, axis) : NULL;

		count += !!gap;
		/* The set-up's reason matters more than the engine's. */
		if (gap && (!first || (axis_is_of_setup(axis) && !axis_is_of_setup(first)))) {
			free(why);
			why = take(gap);
			first = axis;
		}
	}
	if (!first)
		return NULL;
	if (count > 1)
		others = xasprintf(" and of %s",
				   counted(count - 1, "other axis", "other axes").text);
	return xasprintf("part of %s%s: %s%s", first->name, others ?: "", why,
			 ends_with(why, ".") ? "" : ".");
}

char *answer_gaps(const struct assessed *subject)
{
	autofree char *unasked = answer_unasked(subject), *undecided = answer_undecided(subject);

	if (!unasked)
		return take(undecided) ?: tell_unknown_verdict(subject);
	return xasprintf("%s%s%s", unasked, undecided ? "; " : ".", undecided ?: "");
}
