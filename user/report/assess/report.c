#include "report/assess/report.h"

#include "base/document.h"
#include "base/embed.h"
#include "model/trace_document.h"

EMBED_FILE(paper_figures, "data/paper.json");

static bool name_taken(const struct report *report, const char *name)
{
	vec_each(subject, &report->subjects)
		if (streq(subject->facts.name, name))
			return true;
	return false;
}

static void make_name_unique(const struct report *report, const char *origin, char **name)
{
	autofree char *plain = xstrdup(*name);

	for (size_t attempt = origin ? 1 : 2; name_taken(report, *name); attempt++) {
		free(*name);
		*name = attempt == 1 ? xasprintf("%s (%s)", plain, origin)
				     : xasprintf("%s (%zu)", plain, attempt);
	}
}

const struct facts *report_add_subject(struct report *report, const char *origin,
				       const cJSON *audit, bool published)
{
	struct assessed subject = { 0 }, *added;

	facts_read(audit, published, &subject.facts);
	make_name_unique(report, origin, &subject.facts.name);
	qualify(&subject.facts, &subject.qualification);
	added = vec_push(&report->subjects);
	*added = subject;
	return &added->facts;
}

static struct exhibit *add_exhibit(struct report *report, const char *name, int64_t subject)
{
	struct exhibit *exhibit = vec_push(&report->exhibits);

	exhibit->name = xstrdup(name);
	exhibit->subject = subject;
	return exhibit;
}

static int read_trace(const cJSON *document, struct exhibit *exhibit)
{
	TRY(trace_from_json(document, &exhibit->trace));
	exhibit->traced = true;
	return 0;
}

int audit_document_check(const cJSON *audit)
{
	const cJSON *member;

	TRY(document_check(audit, "audit"));
	TRY(json_need_object(audit, "subject", &member));
	return json_need_object(audit, "axes", &member);
}

static int add_audit(struct report *report, const char *origin, const cJSON *audit)
{
	static const char *const workloads[] = { "light", "heavy", "custom" };
	int64_t index = (int64_t)report->subjects.count;
	const cJSON *surface, *seccomp;
	size_t exhibits = report->exhibits.count;
	const struct facts *facts;

	TRY(audit_document_check(audit));
	if (index >= AUDIT_LIMIT)
		return fail_input(E2BIG, "more than the limit of %d audits", AUDIT_LIMIT);
	facts = report_add_subject(report, origin, audit, false);
	surface = facts->axes[ON_SURFACE].json;
	seccomp = json_object(surface, "seccomp");
	array_each(workload, workloads) {
		const cJSON *trace = json_object(json_object(surface, "workloads"), *workload);
		struct exhibit *exhibit;
		int rc;

		if (!trace)
			continue;
		exhibit = add_exhibit(report, facts->name, index);
		exhibit->workload = *workload;
		exhibit->seccomp = seccomp;
		exhibit->secondary = report->exhibits.count > exhibits + 1;
		rc = read_trace(trace, exhibit);
		if (rc < 0)
			return fail_context(rc, "the %s workload", *workload);
	}
	if (seccomp && exhibits == report->exhibits.count)
		add_exhibit(report, facts->name, index)->seccomp = seccomp;
	return 0;
}

/* An id alone could be another boot's, so the process's first thread must agree in name too. */
static bool same_threads(const struct trace *trace, const cJSON *seccomp)
{
	json_each(thread, json_array(seccomp, "threads")) {
		int64_t pid = json_count(thread, "pid");

		if (pid != json_count(thread, "tid"))
			continue;
		vec_each(process, &trace->processes)
			if (process->pid == pid &&
			    streq(process->comm, json_string(thread, "comm")))
				return true;
	}
	return false;
}

/* Joins the newest exhibit to an earlier one that is its other half. */
static void join_halves(struct report *report)
{
	struct exhibit *newest = &report->exhibits.items[report->exhibits.count - 1];

	for (struct exhibit *other = report->exhibits.items; other < newest; other++) {
		struct exhibit *traced = newest->traced ? newest : other;
		struct exhibit *filters = newest->traced ? other : newest;
		char *name;

		if (other->subject != UNKNOWN || !traced->traced || traced->seccomp ||
		    filters->traced || !same_threads(&traced->trace, filters->seccomp))
			continue;
		name = xasprintf("%s with %s", traced->name, filters->name);
		free(other->name);
		free(newest->name);
		*other = (struct exhibit){ .name = name,
					   .traced = true,
					   .trace = traced->trace,
					   .seccomp = filters->seccomp,
					   .subject = UNKNOWN };
		report->exhibits.count--;
		return;
	}
}

const cJSON *document_audits(const cJSON *document)
{
	return streq(json_string(document, "schema"), "sandgauge.report/1")
		       ? json_array(document, "audits")
		       : NULL;
}

int report_add_document(struct report *report, const char *path, cJSON *document)
{
	const char *name = streq(path, "-") ? "standard input" : basename(path);
	autofree char *kind = NULL;
	const cJSON *list;

	*vec_push(&report->documents) = document;
	TRY(document_kind(document, &kind));
	if (streq(kind, "audit"))
		return add_audit(report, name, document);
	list = document_audits(document);
	if (json_length(list)) {
		json_each(audit, list)
			TRY(add_audit(report, name, audit));
		return 0;
	}
	if (streq(kind, "trace")) {
		TRY(read_trace(document, add_exhibit(report, name, UNKNOWN)));
		/* The tree of a large trace takes far more memory than what was read from it. */
		json_free(&report->documents.items[--report->documents.count]);
	} else if (streq(kind, "seccomp")) {
		TRY(json_need_array(document, "threads", &list));
		TRY(json_need_array(document, "ceilings", &list));
		add_exhibit(report, name, UNKNOWN)->seccomp = document;
	} else {
		return fail_input(
			EINVAL,
			"a document of kind \"%.40s\", where an audit, trace or seccomp document was expected",
			kind);
	}
	join_halves(report);
	return 0;
}

int report_add_paper(struct report *report)
{
	cJSON *paper;

	TRY(json_parse(paper_figures, EMBEDDED_SIZE(paper_figures), &paper));
	*vec_push(&report->documents) = paper;
	report->paper_credit = json_string(paper, "credit");
	json_each(product, json_array(paper, "products"))
		report_add_subject(report, "paper", product, true);
	return 0;
}

bool report_has_audits(const struct report *report)
{
	return report->subjects.count && !report->subjects.items[0].facts.published;
}

void report_free(struct report *report)
{
	vec_each(subject, &report->subjects) {
		facts_release(&subject->facts);
		qualification_free(&subject->qualification);
	}
	vec_each(exhibit, &report->exhibits) {
		free(exhibit->name);
		trace_free(&exhibit->trace);
	}
	vec_each(document, &report->documents)
		json_free(document);
	vec_free(&report->subjects);
	vec_free(&report->exhibits);
	vec_free(&report->documents);
}
