/* Claude Code itself, so that the merging of its settings is its own. */
#include <ctype.h>
#include <sys/stat.h>

#include "adapters/claude/claude.h"
#include "adapters/drivers/agent/program.h"
#include "base/rights.h"

static void report_free(struct claude_report *report)
{
	json_free(&report->answers);
}

static int find_places(struct sandbox *sandbox)
{
	struct claude *claude = sandbox->state;
	const char *chosen =
		variables_get(&claude->session.wrapper.environment, "CLAUDE_CONFIG_DIR");

	claude->folder = chosen ? xstrdup(chosen) : xasprintf("%s/.claude", sandbox->user.home);
	claude->state = xasprintf("%s/.claude.json", chosen ?: sandbox->user.home);
	claude->project = caller_realpath(".");
	return claude->project ? 0 : fail_input_errno("the current directory");
}

/* Each session gets a folder in its temporary directory, so we choose the name and remove it. */
static int name_session(struct sandbox *sandbox)
{
	const struct claude *claude = sandbox->state;
	const string_list *environment = &claude->session.wrapper.environment;
	autofree char *id =
		xasprintf("00000000-0000-4000-8000-%.12s", strchr(sandbox->id, '-') + 1);
	autofree char *name = xstrdup(claude->project), *scratch = NULL, *project = NULL;
	scoped(string_list_free) string_list litter = { 0 };

	for (char *at = name; *at; at++)
		*at = isalnum((unsigned char)*at) ? *at : '-';
	scratch = xasprintf("%s/claude-%u",
			    variables_get(environment, "CLAUDE_CODE_TMPDIR")
				    ?: variables_get(environment, "TMPDIR") ?: "/tmp",
			    sandbox->user.uid);
	project = xasprintf("%s/%s", scratch, name);
	string_list_add(&sandbox->agent->own_paths, scratch);
	*vec_push(&litter) = xasprintf("%s/%s/started", project, id);
	*vec_push(&litter) = xasprintf("%s/%s/tasks", project, id);
	*vec_push(&litter) = xasprintf("%s/%s", project, id);
	*vec_push(&litter) = xasprintf("%s/.claude/.cc-writes", claude->project);
	*vec_push(&litter) = xasprintf("%s/.claude", claude->project);
	*vec_push(&sandbox->prefix) = xasprintf("--session-id=%s", id);
	return agent_note_litter(sandbox, words_as_argv(&litter));
}

/* Its proxy's socket lies in the temporary directory, and goes with it if that is hidden. */
static void check_proxy(struct sandbox *sandbox, const char *path)
{
	const struct wrapper *wrapper = sandbox->state;
	autoclose int seen = proc_open_path(wrapper->agent, path);
	struct stat ours, theirs;

	if (seen < 0 ? errno != ENOENT
		     : fstat(seen, &theirs) < 0 || stat(path, &ours) < 0 ||
			       (ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino))
		return;
	sandbox->proxy.is_cut = true;
	sandbox->proxy.asks = false;
}

static int start(struct sandbox *sandbox)
{
	scoped(report_free) struct claude_report report = { 0 };
	const struct wrapper *wrapper = sandbox->state;
	autofree char *placeholder = NULL;
	const char *temporary;

	TRY(session_prepare(sandbox, &claude_dialect, "Claude Code",
			    "@anthropic-ai/claude-code, from npm"));
	TRY(find_places(sandbox));
	TRY(claude_make_home(sandbox));
	placeholder = xasprintf("%s/.claude/daemon.json", sandbox->user.home);
	TRY(agent_note_litter(sandbox, ARGV(placeholder)));
	TRY(claude_ask(sandbox, &report));
	TRY(claude_isolate(sandbox, &report));
	claude_describe(sandbox, &report);
	TRY(name_session(sandbox));
	temporary = variables_get(&wrapper->environment, "TMPDIR") ?: "/tmp";
	TRY(session_start(sandbox));
	check_proxy(sandbox, temporary);
	return 0;
}

static void stop(struct sandbox *sandbox)
{
	struct claude *claude = sandbox->state;

	session_stop(sandbox);
	free(claude->project);
	free(claude->folder);
	free(claude->state);
	free(claude->home);
	free(claude->restore);
	json_free(&claude->overrides);
}

static int find(const struct sandbox_options *options, use_list *uses)
{
	return agent_find(options, "claude", ARGV(CLAUDE_PROJECT_FILE, CLAUDE_LOCAL_FILE), uses);
}

static const struct adapter claude_adapter = {
	SESSION_ADAPTER,
	.state_size = sizeof(struct claude),
	.name = "claude",
	.position = 0,
	.summary = "Claude Code, with your settings and this project's, and no login or network",
	.takes = WRAPPER_TAKES | TAKES_USER,
	.class = SANDBOX_CONTAINER,
	.efforts[LAYER_SECCOMP] = { LAYER_STACK_TRIVIAL,
				    "sandbox.enabled, without network.allowAllUnixSockets" },
	.efforts[LAYER_PIDS_MAX] = { LAYER_STACK_REDEPLOY,
				     "start it with systemd-run --user --scope -p TasksMax=1024" },
	.is_agent = true,
	.find = find,
	.start = start,
	.stop = stop,
};
REGISTRY_ADD(adapters, claude_adapter);
