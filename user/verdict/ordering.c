#include "verdict/ordering.h"

static bool agree(const struct saved_audit *left, const struct saved_audit *right, const char *path)
{
	const cJSON *ours = json_path(left->json, path), *theirs = json_path(right->json, path);

	/* cJSON compares nested objects in exponential time, and these values are flat. */
	if (!ours || !theirs)
		return ours == theirs;
	return !ours->child && cJSON_Compare(ours, theirs, true);
}

/* Documents name no host, so hosts count as the same where their descriptions agree. */
static bool same_host(const struct saved_audit *left, const struct saved_audit *right)
{
	static const char *const paths[] = { "kernel",	  "arch",	    "host.kernel",
					     "host.arch", "host.cpu_model", "host.lsm",
					     "host.cpus", "host.os",	    "host.cgroups" };

	if (cJSON_IsTrue(json_path(left->json, "subject.hosted")) ||
	    cJSON_IsTrue(json_path(right->json, "subject.hosted")))
		return left == right;
	array_each(path, paths)
		if (!agree(left, right, *path))
			return false;
	return true;
}

unsigned int unmet_conditions(const struct saved_audit *left, const struct saved_audit *right)
{
	bool dated = left->as_of && right->as_of;

	if (left->published || right->published)
		return left->published == right->published ? 0 : SAME_SOURCE;
	return (same_host(left, right) ? 0 : SAME_HOST) |
	       (agree(left, right, "settings.iterations") && agree(left, right, "settings.workload")
			? 0
			: SAME_WORKLOAD) |
	       (dated && !streq(left->as_of, right->as_of) ? SAME_DATE : 0);
}

static void assign_groups(struct ordering *ordering)
{
	autovec VEC(const struct saved_audit *) founders = { 0 };

	vec_each(placing, &ordering->placings) {
		if (placing->value == UNKNOWN)
			continue;
		for (size_t i = 0; i < founders.count && !placing->group; i++) {
			unsigned int unmet = unmet_conditions(founders.items[i], placing->audit) &
					     ordering->metric->conditions;

			ordering->unmet |= unmet;
			placing->group = unmet ? 0 : i + 1;
		}
		if (!placing->group) {
			*vec_push(&founders) = placing->audit;
			placing->group = founders.count;
		}
	}
	ordering->groups = founders.count;
}

static int compare_placings(const void *left_item, const void *right_item)
{
	const struct placing *left = left_item, *right = right_item;

	return compare_values(!left->group, !right->group) ?:
	       compare_values(left->group, right->group)   ?:
	       compare_values(left->value, right->value)   ?:
							     compare_values(left->audit, right->audit);
}

static void assign_ranks(struct ordering *ordering)
{
	const struct placing *previous = NULL;
	size_t position = 0;

	vec_sort(&ordering->placings, compare_placings);
	vec_each(placing, &ordering->placings) {
		bool same_group = previous && previous->group == placing->group;

		if (!placing->group)
			break;
		position = same_group ? position + 1 : 1;
		placing->rank =
			same_group && previous->value == placing->value ? previous->rank : position;
		previous = placing;
	}
}

static void place_subjects(const struct report *report, struct ordering *ordering)
{
	vec_each(subject, &report->subjects) {
		struct figure figure = axis_decided(&subject->audit, ordering->axis->name)
					       ? ordering->metric->read(&subject->audit)
					       : figure_left_out("not measured");

		*vec_push(&ordering->placings) =
			(struct placing){ &subject->audit, figure.value, figure.value == INT64_MAX,
					  figure.text };
	}
	assign_groups(ordering);
	assign_ranks(ordering);
}

void orderings_make(const struct report *report, ordering_list *orderings)
{
	if (!report->subjects.count)
		return;
	vec_each(axis, &report->subjects.items->audit.axes)
		for (const struct metric *metric = axis->assessor->metrics; metric && metric->key;
		     metric++)
			*vec_push(orderings) = (struct ordering){ axis, metric };
	vec_each(ordering, orderings)
		place_subjects(report, ordering);
}

void orderings_free(ordering_list *orderings)
{
	vec_each(ordering, orderings) {
		vec_each(placing, &ordering->placings)
			free(placing->text);
		vec_free(&ordering->placings);
	}
	vec_free(orderings);
}

struct short_text placing_label(const struct ordering *ordering, const struct placing *placing)
{
	struct short_text label = { "" };
	char *at = label.text;
	size_t sharing = 0;

	vec_each(other, &ordering->placings)
		sharing += other->group == placing->group && other->rank == placing->rank;
	for (size_t group = ordering->groups > 1 ? placing->group : 0; group;
	     group = (group - 1) / 26)
		*at++ = (char)('A' + (group - 1) % 26);
	snprintf(at, sizeof(label.text) / 2, "%zu%s", placing->rank, sharing > 1 ? "=" : "");
	return label;
}

static const struct {
	enum comparability condition;
	const char *difference, *spoils;
} differences[] = {
	{ SAME_SOURCE, "sources", NULL },
	{ SAME_HOST, "hosts", "what was measured on them" },
	{ SAME_WORKLOAD, "workloads", "the syscalls observed" },
	{ SAME_DATE, "dates", "CVE counts and pins" },
};

struct phrase ordering_caveat(const struct ordering *ordering)
{
	autovec name_list names = { 0 };
	struct phrase caveat;

	array_each(difference, differences)
		if (ordering->unmet & difference->condition)
			*vec_push(&names) = difference->difference;
	snprintf(caveat.text, sizeof(caveat.text),
		 "Different %.100s: groups with different letters are not comparable.",
		 name_some(&names, ARRAY_SIZE(differences)).text);
	return caveat;
}

void comparability_notes(const struct report *report, string_list *notes)
{
	const struct saved_audit *first;

	if (!report_has_audits(report))
		return;
	first = &report->subjects.items[0].audit;
	array_each(difference, differences) {
		autovec name_list names = { 0 };

		vec_each(subject, &report->subjects)
			if (unmet_conditions(first, &subject->audit) & difference->condition)
				*vec_push(&names) = subject->audit.name;
		if (names.count && difference->spoils)
			say(notes, "Different %s: %s %s not comparable with %s in %s.",
			    difference->difference, name_some(&names, 4).text,
			    names.count == 1 ? "is" : "are", first->name, difference->spoils);
	}
	if (report->paper_credit)
		say(notes,
		    "The paper's rows judge engines, on its own host and date. Their figures "
		    "are not comparable with an audit's, and are ordered apart.");
}
