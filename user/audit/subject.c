#include "audit/subject.h"

#include <ctype.h>

#include "host/discover/inventory.h"

int subject_check_settings(const struct audit_settings *settings)
{
	const struct engine *engine;
	int rc = settings->engine ? engine_parse(settings->engine, &engine) : 0;

	return rc < 0 ? fail_context(rc, "--engine") : 0;
}

void subject_name(struct audit *audit)
{
	const struct adapter *adapter = audit->sandbox.adapter;
	const struct sandbox_options *options = &audit->sandbox.options;
	struct subject *subject = &audit->subject;

	if (audit->settings->name)
		subject->name = xstrdup(audit->settings->name);
	else if (adapter->variants && options->variant &&
		 !streq(options->variant, adapter->variants[0]))
		subject->name = xasprintf("%s/%s", adapter->name, options->variant);
	else
		subject->name = xstrdup(adapter->name);
	subject->engine = adapter->engine ? xstrdup(adapter->engine) : NULL;
	subject->class = adapter->class;
}

static void find_identity(const struct sandbox *sandbox, pid_t pid,
			  struct engine_identity *identity)
{
	int rc = -ESRCH;

	if (sandbox->options.listed) {
		*identity = sandbox->options.listed->found.identity;
		return;
	}
	if (sandbox->engine_path && sandbox->agent)
		rc = engine_of_known_file(sandbox->engine_path, engine_by_name("bubblewrap"),
					  identity);
	else if (sandbox->engine_path)
		rc = engine_of_file(sandbox->engine_path, identity);
	else if (pid && sandbox->class != SANDBOX_NONE)
		rc = engine_of_process(pid, identity);
	if (rc < 0)
		*identity = (struct engine_identity){ 0 };
}

static void choose_version(const struct audit *audit, struct subject *subject)
{
	const struct sandbox *sandbox = &audit->sandbox;
	struct engine_identity *identity = &subject->identity;
	const char *given = audit->settings->version ?: sandbox->version;

	if (given) {
		given += (*given == 'v' || *given == 'V') && isdigit((unsigned char)given[1]);
		subject->version = xstrdup(given);
		subject->version_source = audit->settings->version ? "--version" : "adapter";
	}
	/* What was recognised must not lend its package's fixes to another engine or version. */
	if (!streq(identity->engine, subject->engine) ||
	    (given ? !streq(given, identity->version) : sandbox->version_opaque)) {
		*identity = (struct engine_identity){ 0 };
	} else if (!given && *identity->version) {
		subject->version = xstrdup(identity->version);
		subject->version_source = version_source_name(identity->version_source);
	}
	if (!subject->version && sandbox->reported_version &&
	    streq(subject->engine, sandbox->engine)) {
		subject->version = xstrdup(sandbox->reported_version);
		subject->version_source = "adapter";
	}
}

static void identify_beneath(struct audit *audit, pid_t pid)
{
	autofree char *file = xasprintf("/proc/%d/exe", pid);
	struct engine_identity *beneath = &audit->subject.beneath;

	if (pid && engine_of_known_file(file, engine_by_name("bubblewrap"), beneath) == 0 &&
	    *beneath->version)
		sandbox_add_fact(&audit->sandbox, "bubblewrap", "%s", beneath->version);
}

void subject_identify(struct audit *audit, pid_t pid)
{
	const struct sandbox *sandbox = &audit->sandbox;
	struct subject *subject = &audit->subject;
	const struct engine_identity *identity = &subject->identity;
	const char *engine, *path;

	find_identity(sandbox, pid, &subject->identity);
	identify_beneath(audit, identity->beneath);
	/* A file says more than the adapter's name: --binary may be another runtime. */
	engine = sandbox->engine_path ? identity->engine ?: sandbox->engine
				      : sandbox->engine ?: identity->engine;
	engine = audit->settings->engine ? engine_by_name(audit->settings->engine)->id : engine;
	free(subject->engine);
	subject->engine = engine ? xstrdup(engine) : NULL;
	/*
	 * Where probes land is judged by the class, so what runs counts before what the user says.
	 */
	subject->class =
		sandbox->engine_path ? sandbox_class_of(identity->engine) : SANDBOX_UNKNOWN;
	subject->class = subject->class ?: sandbox->class ?: identity->class
					     ?: sandbox_class_of(subject->engine);
	choose_version(audit, subject);
	path = sandbox->engine_path ?: identity->binary;
	subject->engine_path = *path ? xstrdup(path) : NULL;
}

void subject_free(struct subject *subject)
{
	free(subject->name);
	free(subject->engine);
	free(subject->version);
	free(subject->engine_path);
}
