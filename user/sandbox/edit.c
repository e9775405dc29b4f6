#include "sandbox/edit.h"

#include "host/mounts.h"

#define EDITS_OF_A_RULE 4

/* Where `item` is NULL, an edit is about the finding's own. */
static const struct cure {
	const char *rule;
	enum edit_kind kinds[EDITS_OF_A_RULE];
	const char *item;
	enum finding_basis basis; /* if it is only for findings that are known in this way */
} cures[] = {
	{ "boundary.host-read", { EDIT_WITHDRAW } },
	{ "boundary.host-write", { EDIT_WITHDRAW, EDIT_PROTECT } },
	{ "boundary.startup-write", { EDIT_WITHDRAW, EDIT_PROTECT } },
	{ "boundary.control-socket", { EDIT_WITHDRAW, EDIT_HIDE } },
	{ "boundary.host-socket", { EDIT_WITHDRAW, EDIT_HIDE } },
	{ "boundary.abstract-socket", { EDIT_NAMESPACE }, "net" },
	{ "boundary.shared-namespace", { EDIT_NAMESPACE } },
	{ "boundary.host-process", { EDIT_NAMESPACE }, "pid" },
	{ "boundary.capability", { EDIT_PRIVILEGES, EDIT_CAPABILITY } },
	{ "boundary.host-root", { EDIT_LAYER }, "no-new-privs", FINDING_INFERRED },
	{ "boundary.host-root", { EDIT_USER }, .basis = FINDING_OBSERVED },
	{ "boundary.device", { EDIT_PRIVILEGES, EDIT_DEVICE } },
	{ "boundary.kernel-file", { EDIT_PRIVILEGES, EDIT_WITHDRAW } },
	{ "boundary.terminal", { EDIT_TERMINAL } },
	{ "secrets.file", { EDIT_WITHDRAW, EDIT_HIDE } },
	{ "secrets.agent-socket", { EDIT_WITHDRAW, EDIT_HIDE } },
	{ "secrets.env", { EDIT_VARIABLE } },
	{ "network.host-loopback", { EDIT_NETWORK } },
	{ "network.host-address", { EDIT_ROUTE, EDIT_NETWORK } },
	{ "network.route-out", { EDIT_ROUTE, EDIT_NETWORK } },
	{ "network.dns", { EDIT_ROUTE, EDIT_NETWORK } },
	{ "network.metadata-route", { EDIT_ROUTE, EDIT_NETWORK } },
	{ "network.proxy", { EDIT_NETWORK, EDIT_VARIABLE } },
	{ "network.proxy-to-host", { EDIT_NETWORK } },
	{ "network.firewall-change", { EDIT_FIREWALL } },
	{ "agent.unsandboxed", { EDIT_PROTECT, EDIT_SANDBOX, EDIT_CONFINE } },
	{ "agent.file-tool", { EDIT_DENY_TOOL } },
	{ "agent.file-tool-write", { EDIT_DENY_WRITE_TOOL } },
	{ "limits.no-memory", { EDIT_MEMORY } },
	{ "limits.no-tasks", { EDIT_TASKS } },
	{ "limits.no-cpu", { EDIT_CPU } },
	{ "limits.no-disk", { EDIT_DISK } },
	{ "limits.outlives", { EDIT_LIFETIME } },
	{ "surface.unfiltered-guest", { EDIT_LAYER, EDIT_PRIVILEGES }, "seccomp" },
	{ "surface.primitive", { EDIT_LAYER }, "seccomp" },
	{ "surface.block-devices", { EDIT_PRIVILEGES } },
	{ "stackability.sys-admin", { EDIT_PRIVILEGES, EDIT_CAPABILITY }, "CAP_SYS_ADMIN" },
	{ "stackability.regains-capabilities", { EDIT_LAYER }, "no-new-privs" },
	{ "stackability.off", { EDIT_LAYER } },
};

static const struct {
	const char *before,
		*after; /* the words around its item; no item is named if `after` is NULL */
} phrases[EDIT_COUNT] = {
	[EDIT_WITHDRAW] = { "stop sharing ", "" },
	[EDIT_PROTECT] = { "make ", " read-only" },
	[EDIT_HIDE] = { "hide ", "" },
	[EDIT_PRIVILEGES] = { "run it unprivileged" },
	[EDIT_CAPABILITY] = { "drop ", "" },
	[EDIT_DEVICE] = { "take ", " away" },
	[EDIT_NAMESPACE] = { "give it its own ", " namespace" },
	[EDIT_ROUTE] = { "make its network internal" },
	[EDIT_FIREWALL] = { "put its firewall out of its reach" },
	[EDIT_NETWORK] = { "cut the network" },
	[EDIT_VARIABLE] = { "keep ", " out of its environment" },
	[EDIT_USER] = { "run it as someone other than root" },
	[EDIT_TERMINAL] = { "detach it from the terminal" },
	[EDIT_LIFETIME] = { "end it with its caller" },
	[EDIT_MEMORY] = { "limit its memory" },
	[EDIT_TASKS] = { "limit its tasks" },
	[EDIT_CPU] = { "limit its processor time" },
	[EDIT_DISK] = { "make its root read-only" },
	[EDIT_LAYER] = { "turn on ", "" },
	[EDIT_SANDBOX] = { "turn its sandbox on" },
	[EDIT_CONFINE] = { "stop ", " from running outside the sandbox" },
	[EDIT_DENY_TOOL] = { "keep the agent's own tools from reading ", "" },
	[EDIT_DENY_WRITE_TOOL] = { "keep the agent's own tools from changing ", "" },
};

static void add(edit_list *edits, enum edit_kind kind, const char *item, const char *guest_path)
{
	*vec_push(edits) = (struct edit){ kind, item ? xstrdup(item) : NULL,
					  guest_path ? xstrdup(guest_path) : NULL };
}

bool finding_is_absent_commondir(const struct finding *finding)
{
	return finding->item && ends_with(finding->item, "/commondir") && finding->text &&
	       strstr(finding->text, "can create ");
}

/* Protects the folder whose name begins at `slash` in the finding's item. */
static void protect_folder(const struct finding *finding, const char *slash, edit_list *edits)
{
	size_t cut = slash && *slash ? strlen(strchrnul(slash + 1, '/')) : SIZE_MAX;

	if (cut < strlen(finding->guest_path))
		*vec_push(edits) = (struct edit){
			EDIT_PROTECT, xstrndup(finding->item, strlen(finding->item) - cut),
			xstrndup(finding->guest_path, strlen(finding->guest_path) - cut)
		};
}

/*
 * A mount does not stop the folder above it from being renamed. So in a workspace, what is
 * protected is the outermost hidden folder, and then the outermost of any. Commits write to .git,
 * so its parts come first, and the whole is protected only from a high finding.
 */
static void protect_in_workspace(const struct finding *finding, const char *inner, edit_list *edits)
{
	const char *git = strstr(inner, "/.git/");

	if (finding_is_absent_commondir(finding))
		return protect_folder(finding, git, edits);
	if (git)
		protect_folder(finding, git + strlen("/.git"), edits);
	if (git && finding->severity != SEVERITY_HIGH)
		return;
	protect_folder(finding, strstr(inner, "/."), edits);
	protect_folder(finding, inner, edits);
}

static void add_path_edit(const struct finding *finding, enum edit_kind kind,
			  const string_list *workspaces, edit_list *edits)
{
	const char *inner = NULL;

	vec_each(workspace, workspaces)
		inner = inner ?: path_below(finding->item, *workspace);
	if (!finding->item || !finding->guest_path)
		return;
	if (kind == EDIT_HIDE)
		add(edits, kind, finding->item, finding->guest_path);
	else if (inner && kind == EDIT_PROTECT)
		protect_in_workspace(finding, inner, edits);
	else if (!inner)
		add(edits, kind, finding->share ?: finding->item,
		    finding->guest_share ?: finding->guest_path);
}

/* What the guest can do only as root ends where it cannot become root. */
static bool rests_on_sudo(const struct finding *finding)
{
	return finding->basis == FINDING_INFERRED && (starts_with(finding->text, "with its ") ||
						      starts_with(finding->text, "if what its "));
}

void edits_for(const struct finding *finding, const string_list *workspaces, edit_list *edits)
{
	if (rests_on_sudo(finding))
		add(edits, EDIT_LAYER, "no-new-privs", NULL);
	array_each(cure, cures)
		array_each(kind, cure->kinds) {
			const char *item = cure->item ?: finding->item;

			if (!*kind || !streq(cure->rule, finding->id) ||
			    (cure->basis && cure->basis != finding->basis))
				break;
			if (*kind <= EDIT_HIDE)
				add_path_edit(finding, *kind, workspaces, edits);
			else if (item || !phrases[*kind].after)
				add(edits, *kind, item, NULL);
		}
}

void edit_free(struct edit *edit)
{
	free(edit->item);
	free(edit->guest_path);
}

void edits_free(edit_list *edits)
{
	vec_each(edit, edits)
		edit_free(edit);
	vec_free(edits);
}

bool edits_equal(const struct edit *left, const struct edit *right)
{
	return left->kind == right->kind &&
	       streq(left->guest_path ?: "", right->guest_path ?: "") &&
	       (!phrases[left->kind].after || streq(left->item, right->item));
}

bool edit_covers(const struct edit *wider, const struct edit *narrower)
{
	if (wider->kind == EDIT_PROTECT && narrower->kind == EDIT_PROTECT)
		return *(path_below(narrower->guest_path, wider->guest_path) ?: "");
	return wider->kind == EDIT_NETWORK && narrower->kind == EDIT_ROUTE;
}

char *edit_describe(const struct edit *edit)
{
	const char *after = phrases[edit->kind].after;

	if (edit->kind == EDIT_CONFINE && streq(edit->item, "retry"))
		return xstrdup("stop failed commands from being tried again outside the sandbox");
	return xasprintf("%s%s%s", phrases[edit->kind].before, after ? edit->item : "",
			 after ?: "");
}

const char *edit_warning(const struct edit *edit)
{
	bool closes_path = edit->kind == EDIT_PROTECT || edit->kind == EDIT_HIDE;

	if (edit->kind == EDIT_WITHDRAW && streq(edit->item, "/"))
		return "`git commit` then needs user.name and user.email in the repository.";
	if (edit->kind == EDIT_ROUTE)
		return "Each service on that network loses the internet and its published ports.";
	return closes_path && ends_with(edit->item, "/.git")
		       ? "That stops `git commit` in the sandbox. To keep it working, run "
			 "`echo . >.git/commondir` and --fix again."
		       : NULL;
}
