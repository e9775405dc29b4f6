/* The sandbox in which OpenAI's Codex runs commands. It needs no account and no model. */
#include <unistd.h>

#include "adapters/drivers/wrapper/wrapper.h"
#include "base/file.h"
#include "base/file_write.h"

/* Codex reads only $CODEX_HOME/config.toml, so --config gets a home of its own. */
static int use_config(struct sandbox *sandbox)
{
	struct wrapper *wrapper = sandbox->state;
	autofree char *home = xasprintf("%s/codex-home", sandbox->directory);
	autofree char *copy = xasprintf("%s/config.toml", home);
	autobuffer struct buffer text = { 0 };

	TRY(input_read_text(sandbox->options.config, &text));
	TRY(directory_create(home, 0700));
	TRY(file_create(copy, 0600, buffer_text(&text), text.size));
	if (chown(copy, sandbox->user.uid, -1) < 0 || chown(home, sandbox->user.uid, -1) < 0)
		return fail_host_errno("cannot give %s to %s", home, sandbox->user.name);
	variables_set(&wrapper->environment, "CODEX_HOME", home);
	return 0;
}

static int start(struct sandbox *sandbox)
{
	const char *mode = sandbox->options.variant;

	TRY(wrapper_prepare(sandbox, "codex", "@openai/codex, from npm"));
	if (sandbox->options.config)
		TRY(use_config(sandbox));
	string_list_add(&sandbox->prefix, "sandbox");
	if (!streq(mode, "default")) {
		string_list_add(&sandbox->prefix, "-c");
		*vec_push(&sandbox->prefix) = xasprintf("sandbox_mode=\"%s\"", mode);
	}
	wrapper_end_prefix(sandbox);
	return wrapper_start(sandbox);
}

static const struct adapter codex_adapter = {
	WRAPPER_ADAPTER,
	.name = "codex",
	.position = 2,
	.summary = "Codex's sandbox, with your config.toml, that of --config, or a mode as variant",
	.takes = WRAPPER_TAKES | TAKES_USER,
	.variants = ARGV("default", "read-only", "workspace-write", "danger-full-access"),
	.engine = "codex",
	.class = SANDBOX_CONTAINER,
	.efforts[LAYER_SECCOMP] = { LAYER_STACK_TRIVIAL, "a sandbox_mode with no network access" },
	.wrapped_layers = UNIT_FILE_LAYERS & ~LAYER_BIT(LAYER_SECCOMP),
	.start = start,
	.sweep = wrapper_sweep,
};
REGISTRY_ADD(adapters, codex_adapter);
