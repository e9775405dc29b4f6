#include "fix/fix.h"

#include <unistd.h>

#include "base/signals.h"
#include "fix/workload.h"
#include "sandbox/run_directory.h"
#include "verdict/policy.h"

/* One change may uncover a finding that another hid, and one that broke has others to stand in. */
#define ROUNDS 6
#define ATTEMPT_LIMIT 200

struct fixer {
	struct audit_settings settings;
	struct fix *fix;
	string_list targets;
	char *directory;
	int lock;
	const struct editor *editor;
	const char *unrecorded; /* the workload, until a record of it is needed */
	struct recorded_work workload;
};

static void fixer_free(struct fixer *fixer)
{
	if (fixer->directory) {
		run_directory_remove(fixer->directory);
		close_fd(&fixer->lock);
	}
	free(fixer->directory);
	string_list_free(&fixer->targets);
	recorded_work_free(&fixer->workload);
}

static void trial_clear(struct fix_trial *trial)
{
	qualification_free(&trial->qualification);
	findings_free(&trial->findings);
	saved_audit_free(&trial->audit);
	json_free(&trial->document);
	*trial = (struct fix_trial){ 0 };
}

void fix_free(struct fix *fix)
{
	vec_each(attempt, &fix->attempts) {
		edit_free(&attempt->edit);
		edits_free(&attempt->grants);
		string_list_free(&attempt->targets);
		free(attempt->error);
	}
	vec_free(&fix->attempts);
	trial_clear(&fix->before);
	trial_clear(&fix->after);
	free(fix->paste);
	free(fix->concealed);
	patch_free(&fix->patch);
	free(fix->failure);
	free(fix->output);
	string_list_free(&fix->workspaces);
}

char *finding_key(const struct finding *finding)
{
	return xasprintf("%s%s%s", finding->id, finding->item ? " " : "", finding->item ?: "");
}

static const struct finding *trial_finding(const struct fix_trial *trial, const char *key)
{
	vec_each(finding, &trial->findings) {
		autofree char *own = finding_key(finding);

		if (streq(own, key))
			return finding;
	}
	return NULL;
}

/* The row of evidence that decides whether the finding stands in that audit, or NULL. */
static const struct evidence *evidence_for(const struct fix_trial *trial, const char *id,
					   const char *item)
{
	return saved_evidence(&trial->audit, rule_find(id), item);
}

static const struct evidence *evidence_after(const struct fix *fix, const char *key)
{
	autofree char *id = xstrndup(key, strcspn(key, " "));

	return evidence_for(&fix->after, id, key[strlen(id)] ? key + strlen(id) + 1 : NULL);
}

/* An open row closes it only by being low, or by being about other subjects. */
bool fix_closed(const struct fix *fix, const char *key)
{
	const struct evidence *row = evidence_after(fix, key);

	if (!row || trial_finding(&fix->after, key))
		return false;
	return row->state == EVIDENCE_CLOSED ||
	       (row->finding && (row->severity == SEVERITY_LOW || row->finding->subjects.count));
}

const char *fix_why_unknown(const struct fix *fix, const char *key)
{
	const struct evidence *row = evidence_after(fix, key);

	return row && row->state == EVIDENCE_UNKNOWN ? row->text : NULL;
}

bool fix_eased(const struct fix *fix, const char *key)
{
	const struct finding *was = trial_finding(&fix->before, key),
			     *is = trial_finding(&fix->after, key);

	return was && is && is->severity > was->severity;
}

bool fix_opened(const struct fix *fix, const struct finding *finding)
{
	autofree char *key = finding_key(finding);

	return !trial_finding(&fix->before, key);
}

static char *copy_of(const char *text)
{
	return text ? xstrdup(text) : NULL;
}

/* An open row about several things, such as the layers that are off, becomes one for each. */
static void list_open_row(const struct evidence *row, finding_list *findings)
{
	const struct finding *open = row->finding;
	struct finding *copy;

	vec_each(subject, &open->subjects)
		findings_add(findings, row->rule, row->severity, *subject, "%s: %s",
			     row->rule->title, *subject);
	if (open->subjects.count)
		return;
	copy = findings_add(findings, row->rule, row->severity, row->item, "%s", open->text);
	copy->basis = open->basis;
	copy->remedy = copy_of(open->remedy);
	copy->guest_path = copy_of(open->guest_path);
	copy->share = copy_of(open->share);
	copy->guest_share = copy_of(open->guest_share);
}

static void trial_read(struct fix_trial *trial, const cJSON *document)
{
	saved_audit_read(document, false, &trial->audit);
	qualification_make(&trial->audit, &trial->qualification);
	vec_each(axis, &trial->audit.axes)
		vec_each(row, &axis->evidence)
			if (row->finding && row->rule && row->severity != SEVERITY_LOW)
				list_open_row(row, &trial->findings);
}

/* With the changes that were kept, and the pending ones from `first` to before `end`. */
static int make_draft(const struct fix *fix, size_t first, size_t end, struct draft *draft)
{
	TRY(draft_open(fix->planned->adapter, &fix->planned->options, &fix->workspaces, draft));
	for (size_t i = 0; i < fix->attempts.count; i++) {
		const struct tried_edit *attempt = &fix->attempts.items[i];

		if (attempt->state != ATTEMPT_KEPT &&
		    (attempt->state != ATTEMPT_PENDING || i < first || i >= end))
			continue;
		draft_apply(draft, &attempt->edit);
		vec_each(grant, &attempt->grants)
			draft_apply(draft, grant);
	}
	return 0;
}

static int audit_draft(struct fixer *fixer, struct draft *draft, struct fix_trial *trial)
{
	scoped(audit_record_free) struct audit_record record = { 0 };
	struct sandbox_options options = fixer->fix->planned->options;
	const struct adapter *adapter = fixer->fix->planned->adapter;

	fixer->fix->trials++;
	options.fresh = true;
	TRY(draft->editor->use(draft, fixer->directory, &options));
	if (options.wrap)
		TRY(adapter_find("wrap", &adapter));
	TRY(audit_run(&fixer->settings, adapter, &options, &record));
	if (record.failure) {
		autofree char *words = output_quoted(&record.output);

		return fail_host(ECHILD, "%s, and printed %s", record.failure, words);
	}
	TRY(audit_document_make(&record, &trial->document));
	trial_read(trial, trial->document);
	return 0;
}

static int check_use(const struct fix *fix, const struct fix_trial *trial, const char *verb,
		     const char *what)
{
	if (audit_allows_use(&fix->before.audit, verb, what) == TRUTH_YES &&
	    audit_allows_use(&trial->audit, verb, what) != TRUTH_YES)
		return fail_host(EACCES, "the guest could no longer %s %s", verb, what);
	return 0;
}

static bool lacks_sandbox(const struct fix_trial *trial)
{
	return cJSON_IsFalse(json_path(trial->audit.json, "axes.agent.sandboxed"));
}

/* As when root is lacking: that is no doing of a change. */
static bool was_unknown_for(const struct fix_trial *trial, const char *reason)
{
	vec_each(axis, &trial->audit.axes)
		vec_each(row, &axis->evidence)
			if (row->state == EVIDENCE_UNKNOWN && streq(row->text, reason))
				return true;
	return false;
}

/* A finding must not seem closed only because its axis went blind. */
static int check_nothing_lost(const struct fixer *fixer, const struct fix_trial *trial)
{
	const struct fix *fix = fixer->fix;

	/* With no sandbox much is plain that only root can see in one. */
	vec_each(finding, &(lacks_sandbox(&fix->before) ? &fix->after : &fix->before)->findings) {
		const struct evidence *row = evidence_for(trial, finding->id, finding->item);
		autofree char *key = finding_key(finding);

		if (row && row->state == EVIDENCE_UNKNOWN && !trial_finding(trial, key) &&
		    !was_unknown_for(&fix->before, row->text))
			return fail_host(ENODATA, "%s could no longer be checked: %s", finding->id,
					 row->text);
	}
	vec_each(workspace, &fixer->fix->workspaces) {
		TRY(check_use(fixer->fix, trial, "read", *workspace));
		TRY(check_use(fixer->fix, trial, "write", *workspace));
	}
	vec_each(target, &fixer->targets)
		TRY(check_use(fixer->fix, trial, "reach", *target));
	return 0;
}

static int check_nothing_opened(const struct fix_trial *last, const struct fix_trial *trial)
{
	vec_each(finding, &trial->findings) {
		autofree char *key = finding_key(finding);
		const struct finding *was = trial_finding(last, key);

		if (!was || was->severity > finding->severity)
			return fail_host(EEXIST, "%s", finding->text);
	}
	return 0;
}

/* If it works, it becomes the last audit, and its pending changes are kept. */
static int try_changes(struct fixer *fixer, size_t first, size_t end, bool pruning)
{
	scoped(trial_clear) struct fix_trial trial = { 0 };
	scoped(draft_free) struct draft draft = { 0 };
	struct fix *fix = fixer->fix;

	TRY(make_draft(fixer->fix, first, end, &draft));
	TRY(audit_draft(fixer, &draft, &trial));
	TRY(check_nothing_lost(fixer, &trial));
	if (pruning)
		TRY(check_nothing_opened(&fix->after, &trial));
	for (size_t i = first; i < end; i++)
		if (fix->attempts.items[i].state == ATTEMPT_PENDING)
			fix->attempts.items[i].state = ATTEMPT_KEPT;
	trial_clear(&fix->after);
	fix->after = take(trial);
	free(fix->paste);
	fix->paste = draft.editor->print(&draft);
	patch_free(&fix->patch);
	patch_make(draft.files.items, draft.files.count, &fix->patch);
	draft_conceal(&draft);
	free(fix->concealed);
	fix->concealed = streq(fix->paste, fix->patch.text) ? xstrdup(fix->patch.concealed)
							    : draft.editor->print(&draft);
	return 0;
}

/* Says which of the changes break the workload, or what they must leave it. Returns whether any do.
 */
static bool consult_record(struct fixer *fixer, size_t first, size_t end)
{
	struct fix *fix = fixer->fix;
	bool is_told = false;

	if (fixer->unrecorded)
		recorded_work_make(fix->planned, take(fixer->unrecorded), fix->before.audit.home,
				   &fix->workspaces, &fixer->workload);
	for (struct tried_edit *attempt = &fix->attempts.items[first]; first < end;
	     first++, attempt++) {
		if (attempt->state != ATTEMPT_PENDING || attempt->grants.count)
			continue;
		attempt->error = recorded_work_obstacle(&fixer->workload, fixer->editor,
							&attempt->edit, &attempt->grants);
		attempt->state = attempt->error ? ATTEMPT_BROKE : ATTEMPT_PENDING;
		is_told |= attempt->error || attempt->grants.count;
	}
	return is_told;
}

/*
 * Most changes break nothing, not even all that the workload uses, so they are tried together. If
 * that fails, a record of it shows why; and if not, they are tried by halves.
 */
static void bisect(struct fixer *fixer, size_t first, size_t end)
{
	struct tried_edit *attempts = fixer->fix->attempts.items;
	autofree char *error = NULL;
	size_t middle;

	while (first < end && attempts[first].state != ATTEMPT_PENDING)
		first++;
	middle = first + (end - first) / 2;
	if (first == end || signals_received() || try_changes(fixer, first, end, false) == 0)
		return;
	error = xstrdup(error_message());
	if (consult_record(fixer, first, end))
		return bisect(fixer, first, end);
	if (middle == first) {
		attempts[first].state = ATTEMPT_BROKE;
		attempts[first].error = take(error);
		return;
	}
	bisect(fixer, first, middle);
	bisect(fixer, middle, end);
}

static bool changes_draft(struct draft *draft, const struct edit *edit)
{
	autofree char *before = draft->editor->print(draft), *after = NULL;

	draft_apply(draft, edit);
	after = draft->editor->print(draft);
	return !streq(before, after);
}

static struct tried_edit *find_attempt(const struct fix *fix, const struct edit *edit)
{
	vec_each(attempt, &fix->attempts)
		if (edits_equal(&attempt->edit, edit))
			return attempt;
	return NULL;
}

/* The first change for the finding that has not been tried, and that changes anything. */
static void propose(struct fixer *fixer, struct draft *draft, const struct finding *finding)
{
	scoped(edits_free) edit_list edits = { 0 };

	draft_edits_for(draft, finding, &edits);
	vec_each(edit, &edits) {
		struct tried_edit *attempt = find_attempt(fixer->fix, edit);

		if (!attempt && fixer->fix->attempts.count < ATTEMPT_LIMIT &&
		    changes_draft(draft, edit)) {
			attempt = vec_push(&fixer->fix->attempts);
			attempt->edit = take(*edit);
		}
		if (!attempt)
			continue;
		*vec_push(&attempt->targets) = finding_key(finding);
		if (attempt->state == ATTEMPT_PENDING)
			return;
	}
}

static int try_rounds(struct fixer *fixer)
{
	struct fix *fix = fixer->fix;

	for (int round = 0; round < ROUNDS && !signals_received(); round++) {
		scoped(draft_free) struct draft draft = { 0 };
		const struct fix_trial *last = fix->paste ? &fix->after : &fix->before;
		size_t first = fix->attempts.count;

		TRY(make_draft(fixer->fix, 0, 0, &draft));
		/* What else is open is seen only once an agent has a sandbox at all. */
		vec_each(finding, &last->findings)
			if (!lacks_sandbox(last) || streq(finding->id, "agent.unsandboxed"))
				propose(fixer, &draft, finding);
		if (fix->attempts.count == first)
			break;
		bisect(fixer, first, fix->attempts.count);
	}
	return 0;
}

static bool removed_any(const struct fix *fix, const struct tried_edit *attempt)
{
	vec_each(target, &attempt->targets)
		if (!trial_finding(&fix->after, *target) || fix_eased(fix, *target))
			return true;
	return false;
}

static bool is_covered(const struct fix *fix, const struct tried_edit *attempt)
{
	vec_each(other, &fix->attempts)
		if (other->state == ATTEMPT_KEPT && edit_covers(&other->edit, &attempt->edit) &&
		    removed_any(fix, other))
			return true;
	return false;
}

/* Nobody should paste a change that closed nothing. It stays only if the rest fail without it. */
static void drop_useless(struct fixer *fixer)
{
	struct fix *fix = fixer->fix;
	size_t kept = 0, useless = 0;

	vec_each(attempt, &fix->attempts) {
		if (attempt->state == ATTEMPT_KEPT &&
		    (!removed_any(fix, attempt) || is_covered(fix, attempt)))
			attempt->state = ATTEMPT_USELESS;
		kept += attempt->state == ATTEMPT_KEPT;
		useless += attempt->state == ATTEMPT_USELESS;
	}
	if (!kept) {
		free(take(fix->paste));
		patch_free(&fix->patch);
	} else if (useless && try_changes(fixer, 0, 0, true) < 0) {
		vec_each(attempt, &fix->attempts)
			if (attempt->state == ATTEMPT_USELESS)
				attempt->state = ATTEMPT_KEPT;
	}
}

int fix_check(const struct planned_audit *planned)
{
	scoped(draft_free) struct draft draft = { 0 };

	return draft_open(planned->adapter, &planned->options, &(string_list){ 0 }, &draft);
}

void fix_prepare(struct audit_settings *settings, struct sandbox_options *options)
{
	settings->last_command = settings->workload;
	options->fresh = true;
}

static int try_all(const struct audit_record *record, const struct editor *editor, struct fix *fix)
{
	scoped(fixer_free) struct fixer fixer = { record->settings, fix };

	fixer.editor = editor;
	fixer.unrecorded = take(fixer.settings.workload);
	fixer.settings.iterations = 1;
	fixer.settings.heavy = fixer.settings.stack = false;
	json_each(target, json_path(fix->before.document, "axes.network.targets"))
		string_list_add(&fixer.targets, json_string(target, "target"));
	TRY(run_directory_create(NULL, &fixer.directory, &fixer.lock));
	TRY(try_rounds(&fixer));
	drop_useless(&fixer);
	return 0;
}

int fix_run(const struct audit_record *record, const struct planned_audit *planned, struct fix *fix)
{
	scoped(draft_free) struct draft draft = { 0 };

	*fix = (struct fix){ planned, .workload_tested = record->settings.workload, .trials = 1 };
	vec_each(workspace, &record->workspaces)
		string_list_add(&fix->workspaces, *workspace);
	TRY(make_draft(fix, 0, 0, &draft));
	fix->terms = draft.editor->terms;
	TRY(audit_document_make(record, &fix->before.document));
	trial_read(&fix->before, fix->before.document);
	fix->failure = copy_of(record->failure);
	fix->output = copy_of(record->output.data);
	if (!fix->failure)
		TRY(try_all(record, draft.editor, fix));
	if (!fix->paste) {
		trial_clear(&fix->after);
		trial_read(&fix->after, fix->before.document);
	}
	return signals_received() ? fail_host(EINTR, "interrupted") : 0;
}

int fixes_patch(const fix_list *fixes, struct patch *patch)
{
	scoped(draft_free) struct draft all = { 0 };

	vec_each(fix, fixes) {
		scoped(draft_free) struct draft draft = { 0 };

		if (!fix->patch.text)
			continue;
		draft.files = take(all.files);
		TRY(make_draft(fix, 0, 0, &draft));
		vec_each(file, &draft.files)
			if ((*file)->tree == draft.settings)
				draft.settings = NULL;
		all.files = take(draft.files);
	}
	patch_make(all.files.items, all.files.count, patch);
	return 0;
}

char *fix_why_left(const struct fix *fix, const struct finding *finding)
{
	autofree char *key = finding_key(finding);

	for (size_t i = fix->attempts.count; i--;) {
		const struct tried_edit *attempt = &fix->attempts.items[i];
		autofree char *change = edit_describe(&attempt->edit);

		if (!string_list_has(&attempt->targets, key))
			continue;
		if (attempt->state == ATTEMPT_BROKE)
			return xasprintf("The change '%s' was backed out: %s.", change,
					 attempt->error);
		return xasprintf("The change '%s' %s.", change,
				 fix_eased(fix, key) ? "only made it less grave"
						     : "did not close it");
	}
	if (fix->failure)
		return xstrdup("No change was tried.");
	return xstrdup(finding->remedy ?: rule_find(finding->id)->remedy);
}
