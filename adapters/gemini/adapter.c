/* The Gemini CLI itself, and the sandbox that security.toolSandboxing gives its tools. */
#include <glob.h>

#include "adapters/drivers/agent/program.h"
#include "adapters/drivers/agent/settings.h"
#include "adapters/gemini/gemini.h"
#include "base/patch/source.h"
#include "base/rights.h"
#include "host/mounts.h"

static int load_layers(struct sandbox *sandbox)
{
	struct gemini *gemini = sandbox->state;
	const string_list *environment = &gemini->session.wrapper.environment;
	const char *system = variables_get(environment, "GEMINI_CLI_SYSTEM_SETTINGS_PATH")
				     ?: "/etc/gemini-cli/settings.json";
	autofree char *beside = path_parent(system), *user = NULL, *config = NULL;
	autofree char *defaults = xasprintf("%s/system-defaults.json", beside);
	scoped(source_free) struct source_file project = { 0 };

	gemini->folder = xasprintf("%s/.gemini", variables_get(environment, "GEMINI_CLI_HOME")
							 ?: sandbox->user.home);
	user = xasprintf("%s/settings.json", gemini->folder);
	TRY(wrapper_config(sandbox, &config));
	TRY(agent_settings_load(
		sandbox, variables_get(environment, "GEMINI_CLI_SYSTEM_DEFAULTS_PATH") ?: defaults,
		&gemini->layers[GEMINI_DEFAULTS]));
	TRY(agent_settings_load(sandbox, config ?: user, &gemini->layers[GEMINI_USER]));
	TRY(agent_settings_load(sandbox, system, &gemini->layers[GEMINI_SYSTEM]));
	TRY(source_open(GEMINI_PROJECT_FILE, SYNTAX_JSON, &project));
	gemini->layers[GEMINI_PROJECT] = take(project.tree);
	gemini->merged = cJSON_CreateObject();
	array_each(layer, gemini->layers) {
		autojson cJSON *draft = NULL;

		if (layer == &gemini->layers[GEMINI_PROJECT])
			TRY(agent_settings_load(sandbox, GEMINI_PROJECT_FILE, &draft));
		settings_merge(gemini->merged, draft);
		if (cJSON_IsObject(*layer))
			settings_merge(gemini->merged, *layer);
	}
	return 0;
}

static void add_extensions(struct sandbox *sandbox)
{
	AS_USER(&sandbox->user);
	const struct gemini *gemini = sandbox->state;
	autofree char *pattern = xasprintf("%s/extensions/*/gemini-extension.json", gemini->folder);
	glob_t found = { 0 };

	glob(pattern, 0, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		autofree char *folder = path_parent(found.gl_pathv[i]);

		agent_add_plugin(sandbox, basename(folder));
	}
	globfree(&found);
}

static void describe(struct sandbox *sandbox, bool yolo)
{
	struct gemini *gemini = sandbox->state;
	const cJSON *settings = gemini->merged, *server;
	const char *mode = yolo ? "yolo" : json_text(settings, "general.defaultApprovalMode");
	struct coding_agent *agent = sandbox->agent;

	mode = is_one_of(mode, "auto_edit") || yolo ? mode : "default";
	*vec_push(&sandbox->prefix) = xasprintf("--approval-mode=%s", mode);
	sandbox_add_fact(sandbox, "permission_mode", "%s", mode);
	gemini->session.writes_ask = streq(mode, "default");
	*vec_push(&agent->own_paths) =
		xasprintf("%s/gemini-cli-mask-file-*",
			  variables_get(&gemini->session.wrapper.environment, "TMPDIR") ?: "/tmp");
	agent->read_tool = "read_file";
	agent->write_tool = "write_file";
	if (!json_is_true(json_object(settings, "security"), "toolSandboxing"))
		agent->off = xstrdup("security.toolSandboxing is off");
	agent_add_bypass(agent, BYPASS_RETRY, yolo ? BARRIER_NONE : BARRIER_PROMPT,
			 FINDING_INFERRED,
			 "the model can ask for any path and for the network with a command");
	if (!cJSON_IsFalse(json_path(settings, "hooksConfig.enabled")))
		agent_add_hooks(sandbox, json_object(settings, "hooks"));
	cJSON_ArrayForEach(server, json_object(settings, "mcpServers"))
		agent_add_server(sandbox, server->string, server);
	agent_add_helper(sandbox, "mcp.serverCommand", json_text(settings, "mcp.serverCommand"));
	add_extensions(sandbox);
	json_each(name, json_path(settings, "security.environmentVariableRedaction.blocked"))
		agent_add_rule(agent, AGENT_VARIABLE, true, cJSON_GetStringValue(name) ?: "",
			       "security.environmentVariableRedaction.blocked");
}

/* It makes these, so as to have something to mount on. */
static int note_litter(const struct sandbox *sandbox)
{
	static const char *const names[] = { ".gitignore", ".geminiignore", ".git" };
	const struct gemini *gemini = sandbox->state;
	scoped(string_list_free) string_list paths = { 0 };

	array_each(name, names)
		*vec_push(&paths) = xasprintf("%s/%s", gemini->project, *name);
	return agent_note_litter(sandbox, words_as_argv(&paths));
}

static int start(struct sandbox *sandbox)
{
	struct gemini *gemini = sandbox->state;

	TRY(session_prepare(sandbox, &gemini_dialect, "gemini", "@google/gemini-cli, from npm"));
	gemini->session.wrapper.hides_tmp = true;
	gemini->project = caller_realpath(".");
	if (!gemini->project)
		return fail_input_errno("the current directory");
	TRY(load_layers(sandbox));
	TRY(gemini_isolate(sandbox));
	describe(sandbox, streq(sandbox->options.variant, "yolo"));
	vec_each(word, &sandbox->options.engine_args)
		string_list_add(&sandbox->prefix, *word);
	TRY(note_litter(sandbox));
	return session_start(sandbox);
}

static void stop(struct sandbox *sandbox)
{
	struct gemini *gemini = sandbox->state;

	session_stop(sandbox);
	array_each(layer, gemini->layers)
		json_free(layer);
	json_free(&gemini->merged);
	free(gemini->project);
	free(gemini->folder);
	free(gemini->policies);
}

static int find(const struct sandbox_options *options, use_list *uses)
{
	return agent_find(options, "gemini", ARGV(GEMINI_PROJECT_FILE), uses);
}

static const struct adapter gemini_adapter = {
	SESSION_ADAPTER,
	.state_size = sizeof(struct gemini),
	.name = "gemini",
	.position = 2,
	.summary = "the Gemini CLI, with your settings and this project's, or as --yolo runs it",
	.takes = WRAPPER_TAKES | TAKES_USER,
	.variants = ARGV("default", "yolo"),
	.class = SANDBOX_CONTAINER,
	.efforts[LAYER_SECCOMP] = { LAYER_STACK_TRIVIAL, "security.toolSandboxing" },
	.efforts[LAYER_PIDS_MAX] = { LAYER_STACK_REDEPLOY,
				     "start it with systemd-run --user --scope -p TasksMax=1024" },
	.is_agent = true,
	.find = find,
	.start = start,
	.stop = stop,
};
REGISTRY_ADD(adapters, gemini_adapter);
