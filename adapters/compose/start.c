/* From a resolved service to a container that can be audited. */
#include "adapters/compose/project.h"
#include "adapters/compose/service.h"
#include "adapters/docker/run_options.h"
#include "base/phrase.h"
#include "base/string_set.h"

/* How many services one may borrow a namespace or volumes through. */
#define CHAIN_LIMIT 4

static const cJSON *service_joined(const cJSON *model, const char *mode)
{
	return mode && starts_with(mode, "service:")
		       ? compose_service(model, mode + strlen("service:"))
		       : NULL;
}

static void list_resolved(const struct compose_project *project, const cJSON *service,
			  string_list *options)
{
	autoreader struct settings_reader reader = { 0 };

	service_list(&reader, project->model, service, project->directory);
	settings_copy_options(&reader, options);
}

struct defining {
	struct sandbox *sandbox;
	const struct compose_project *project;
	struct definition *definition;
	size_t budget; /* a project may make its services borrow from each other without end */
};

static void add_option(struct defining *defining, const char *option, int depth);

/* The stand-in is alone, so it takes the other service's own setting for what they share. */
static void borrow(struct defining *defining, const cJSON *other, const char *const *flags,
		   int depth)
{
	scoped(string_list_free) string_list options = { 0 };

	if (depth >= CHAIN_LIMIT || !defining->budget)
		return sandbox_doubt(defining->sandbox, "*", false,
				     "it takes its settings through too many other services");
	defining->budget--;
	list_resolved(defining->project, other, &options);
	vec_each(option, &options)
		for (const char *const *flag = flags; *flag; flag++)
			if (run_option_value(*option, *flag))
				add_option(defining, *option, depth + 1);
}

static void add_socket(struct definition *definition)
{
	const char *host = getenv("DOCKER_HOST") ?: "";

	*vec_push(&definition->options) = run_mount_spell(
		"bind",
		starts_with(host, "unix://") ? host + strlen("unix://") : "/var/run/docker.sock",
		"/var/run/docker.sock", false);
}

static void add_option(struct defining *defining, const char *option, int depth)
{
	const cJSON *model = defining->project->model;
	const char *value = strchrnul(option, '=') + !!strchr(option, '=');
	autofree char *flag = xstrndup(option, strcspn(option, "="));
	autofree char *lender = xstrndup(value, strcspn(value, ":"));
	const cJSON *other = is_one_of(flag, "--network", "--pid", "--ipc")
				     ? service_joined(model, value)
				     : NULL;

	if (other && streq(flag, "--network") &&
	    (json_is_true(other, "privileged") || json_member(other, "cap_add")))
		sandbox_doubt(
			defining->sandbox, ROUTE_RULES, true,
			"the service %s may set up its firewall, and was not run" RUN_SETUP_HINT,
			other->string);
	if (other && !streq(flag, "--network"))
		sandbox_doubt(
			defining->sandbox, GUEST_RULES, false,
			"it shares a namespace with the service %s, which was not run" RUN_SETUP_HINT,
			other->string);
	if (other)
		borrow(defining, other, ARGV(flag), depth);
	else if (streq(flag, "--volumes-from") && compose_service(model, lender))
		borrow(defining, compose_service(model, lender), ARGV("--mount", flag), depth);
	else if (streq(flag, "--security-opt") && starts_with(value, "seccomp") && value[7] &&
		 !is_one_of(value + 8, "unconfined", "builtin") && value[8] != '/')
		say(&defining->definition->options, "--security-opt=seccomp=%s/%s",
		    defining->project->directory, value + 8);
	else if (!streq(flag, "--env") || strchr(value, '='))
		string_list_add(&defining->definition->options, option);
	if (streq(flag, "--use-api-socket"))
		add_socket(defining->definition);
}

static void add_options(struct defining *defining, const cJSON *service)
{
	scoped(string_list_free) string_list options = { 0 };

	list_resolved(defining->project, service, &options);
	vec_each(option, &options)
		add_option(defining, *option, 0);
}

void compose_list_options(const struct compose_project *project, const cJSON *service,
			  string_list *options)
{
	struct sandbox scratch = { 0 };
	autodefinition struct definition definition = { 0 };
	struct defining defining = { &scratch, project, &definition, .budget = 16 };

	add_options(&defining, service);
	vec_each(option, &definition.options)
		string_list_add(options, *option);
	sandbox_forget_doubts(&scratch);
}

static bool is_internal(const cJSON *model, const char *network)
{
	return json_is_true(json_member(json_member(model, "networks"), network), "internal");
}

void compose_doubt_neighbours(struct sandbox *sandbox, const struct compose_project *project,
			      const char *name)
{
	const cJSON *model = project->model, *service = compose_service(model, name);
	const cJSON *other, *network;

	cJSON_ArrayForEach(network, json_object(service, "networks"))
		if (!is_internal(model, network->string))
			return;
	cJSON_ArrayForEach(other, json_object(model, "services")) {
		bool is_near = false, leads_out = false;

		cJSON_ArrayForEach(network, json_object(other, "networks")) {
			is_near |= json_member(json_member(service, "networks"), network->string) !=
				   NULL;
			leads_out |= !is_internal(model, network->string);
		}
		if (is_near && leads_out)
			return sandbox_doubt(sandbox, "network.proxy", false,
					     "the service %s is on its network and has a way out, "
					     "which it may lend",
					     other->string);
	}
}

static void add_list_fact(struct sandbox *sandbox, const char *name, const string_list *values)
{
	autofree char *text = join(values, ", ");

	if (values->count)
		sandbox_add_fact(sandbox, name, "%s", text);
}

/* What it has in common with others, by the engine's names. */
static void add_facts(struct sandbox *sandbox, const struct compose_project *project,
		      const cJSON *service, const struct definition *definition)
{
	scoped(string_list_free) string_list volumes = { 0 }, networks = { 0 }, joins = { 0 };

	vec_each(option, &definition->options) {
		scoped(run_mount_free) struct run_mount mount = { 0 };
		const char *network = run_option_value(*option, "--network");

		if (run_mount_parse(*option, &mount) && streq(mount.type, "volume") && mount.source)
			string_set_add(&volumes, mount.source);
		if (json_member(definition->networks, network ?: ""))
			string_set_add(
				&networks,
				json_string(json_member(definition->networks, network), "name")
					?: network);
	}
	for (const char *const *kind = ARGV("network_mode", "pid", "ipc"); *kind; kind++) {
		const cJSON *other = service_joined(project->model, json_string(service, *kind));

		if (other)
			say(&joins, "%.3s:%s", *kind, other->string);
	}
	sandbox_add_fact(sandbox, "project", "%s", json_string(project->model, "name") ?: "");
	add_list_fact(sandbox, "volumes", &volumes);
	add_list_fact(sandbox, "networks", &networks);
	add_list_fact(sandbox, "joins", &joins);
}

int compose_define(struct sandbox *sandbox, const struct compose_project *project, const char *name,
		   struct definition *definition)
{
	struct defining defining = { sandbox, project, definition, .budget = 16 };
	const cJSON *service = compose_service(project->model, name), *key;

	if (!service)
		return fail_input(ENOENT, "%s has no service '%s'", project->files.items[0],
				  name ?: "");
	if (json_member(service, "provider"))
		return fail_input(
			ENOTSUP,
			"it is no container: Compose runs the provider %s for it, on the host",
			json_text(service, "provider.type") ?: "");
	add_options(&defining, service);
	cJSON_ArrayForEach(key, service)
		if (!service_key_is_known(key->string))
			say(&definition->options, "--compose-%s", key->string);
	if (json_member(service, "post_start") || json_member(service, "pre_start"))
		sandbox_doubt(sandbox, ROUTE_RULES, true,
			      "its hooks may set up a firewall, and were not run" RUN_SETUP_HINT);
	definition->networks = cJSON_Duplicate(json_object(project->model, "networks"), true);
	definition->image =
		json_string(service, "image")
			? xstrdup(json_string(service, "image"))
			: xasprintf("%s-%s", json_string(project->model, "name") ?: "", name);
	definition->setup = "its entry point";
	add_facts(sandbox, project, service, definition);
	return 0;
}

static void set_service_apart(struct sandbox *sandbox, cJSON *service)
{
	static const char *const dropped[] = { "container_name",  "ports",	"restart",
					       "external_links",  "build.tags", "logging",
					       "deploy.replicas", "scale" };
	cJSON *network;

	array_each(key, dropped)
		json_remove(service, *key);
	if (json_member(service, "build"))
		json_remove(service, "image");
	cJSON_ArrayForEach(network, json_at(service, "networks")) {
		json_remove(network, "ipv4_address");
		json_remove(network, "ipv6_address");
	}
	for (const char *const *key = ARGV("network_mode", "pid", "ipc", "volumes_from"); *key;
	     key++) {
		autofree char *text = json_member(service, *key)
					      ? json_print_line(json_member(service, *key))
					      : NULL;

		if (!text || !strstr(text, "\"container:"))
			continue;
		json_remove(service, *key);
		sandbox_doubt(sandbox, "*", false,
			      "the service %s was kept apart from a container of yours",
			      service->string);
	}
}

int compose_write_apart(struct sandbox *sandbox, const struct compose_project *project, char **path)
{
	autojson cJSON *model = cJSON_Duplicate(project->model, true);
	cJSON *item;

	json_set(model, "name", cJSON_CreateString(sandbox->id));
	cJSON_ArrayForEach(item, json_at(model, "services"))
		set_service_apart(sandbox, item);
	for (const char *const *kind = ARGV("volumes", "networks"); *kind; kind++)
		cJSON_ArrayForEach(item, json_at(model, *kind)) {
			if (json_is_true(item, "external"))
				sandbox_doubt(sandbox,
					      streq(*kind, "volumes") ? FILE_RULES : "network.*",
					      false, "a new one was used in place of your %s",
					      item->string);
			json_remove(item, "name");
			json_remove(item, "external");
			json_remove(item, "ipam");
		}
	return tool_write(sandbox, "compose.json", model, path);
}

static char *find_running(struct sandbox *sandbox, const struct compose_project *project,
			  const char *service)
{
	autofree char *files = join(&project->files, ",");
	autofree char *named = xasprintf("com.docker.compose.service=%s", service);
	autofree char *folder =
		xasprintf("com.docker.compose.project.working_dir=%s", project->directory);
	autofree char *file = xasprintf("com.docker.compose.project.config_files=%s", files);
	bool chosen = sandbox->options.config && streq(sandbox->adapter->name, "compose");

	return project_find_running(sandbox, ARGV(named, folder, "com.docker.compose.oneoff=False",
						  chosen ? file : NULL));
}

static int run_setup(struct sandbox *sandbox, struct compose_project *project, const char *service,
		     char **id)
{
	autofree char *own = xasprintf("com.docker.compose.project=%s", sandbox->id);
	autofree char *named = xasprintf("com.docker.compose.service=%s", service);
	scoped(string_list_free) string_list words = { 0 };
	autofree char *path = NULL;

	TRY(compose_write_apart(sandbox, project, &path));
	string_list_add_all(&words, ARGV("--project-name", sandbox->id, "--project-directory",
					 project->directory, "--file", path, "up", "--detach", "--",
					 service));
	tool_prepare_setup(&project->tool);
	TRY(project_note_setup(sandbox));
	TRY(tool_run(&project->tool, &words, NULL));
	*id = project_find_running(sandbox, ARGV(own, named));
	return *id ? 0
		   : fail_host(ESRCH, "its command ended at once; audit it without --run-setup");
}

int compose_start(struct sandbox *sandbox, struct compose_project *project, const char *service,
		  struct definition *definition)
{
	autofree char *id = sandbox->options.fresh ? NULL : find_running(sandbox, project, service);

	sandbox_add_fact(sandbox, "role", "service");
	if (id || sandbox->options.run_setup)
		sandbox_forget_doubts(sandbox);
	if (!id && sandbox->options.run_setup)
		TRY(run_setup(sandbox, project, service, &id));
	compose_doubt_neighbours(sandbox, project, service);
	if (!id && streq(sandbox->adapter->name, "compose"))
		compose_add_ties(sandbox, project, service);
	return id ? project_attach(sandbox, definition, id) : stand_in_start(sandbox, definition);
}
