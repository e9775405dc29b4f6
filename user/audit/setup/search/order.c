/* Where the search looks: first for what it would be worst to miss, since its limits are common. */
#include "audit/setup/search/steps.h"
#include "base/child.h"
#include "base/environment.h"
#include "base/json_lookup.h"

static void note_stalls(struct searcher *searcher, const struct share *share)
{
	const struct stalls *stalls = &searcher->facts->stalls;

	if (share_is_hosts(share) ? share_is_stalled(stalls, share)
				  : mount_is_stalled(stalls, share->mount))
		search_omit(&searcher->result, TOPICS_OF_FILES,
			    share_is_hosts(share) ? share->host : share->path,
			    "its file system does not answer");
}

/* An overlay names its layers as its maker saw them, which may have been on a tmpfs of its own. */
static void note_lost_layer(struct searcher *searcher, const struct share *layer)
{
	const struct share *overlay = layer->view->overlay;
	const struct file *own = inspect_at(searcher, overlay->view, layer->host);

	if (!own || own->share->kind != SHARE_PRIVATE)
		search_omit(&searcher->result, TOPICS_OF_FILES, NULL,
			    "a layer of its overlay at %s is not to be found on the host",
			    overlay->path);
}

/* To deny the root, srt and Claude Code cover each thing in it, and leave the system's programs. */
static bool is_emptied(struct searcher *searcher, struct share *root)
{
	DIR *entries = root->writable || root != root->top || !is_whole_host(root)
			       ? NULL
			       : fdopendir(open_directory(searcher, root, root->path));
	bool emptied = entries;

	for (const struct dirent *entry; emptied && (errno = 0, entry = readdir(entries));) {
		autofree char *name = xasprintf("/%s", entry->d_name);
		autofree char *path = path_join(root->path, name);
		const struct share *cover = share_at(root->view, path);

		emptied = entry->d_type == DT_LNK || streq(name, "/.") || streq(name, "/..") ||
			  (cover && cover != root && cover->kind != SHARE_HOST) ||
			  scope_is_system(searcher->plan->scope, name);
	}
	emptied &= !errno;
	if (entries)
		closedir(entries);
	return emptied;
}

static void sample_top(struct searcher *searcher, struct share *share)
{
	struct file *top = inspect_file(searcher, share, share->path);

	if (is_emptied(searcher, share))
		return;
	if (top)
		add_sample(searcher, top);
	else if (share->view->overlay)
		note_lost_layer(searcher, share);
}

static void search_kernel_share(struct searcher *searcher, struct share *share)
{
	struct file *top;

	find_kernel_files(searcher, share);
	if (share->mount->no_devices || streq(share->mount->type, "devpts") ||
	    !(streq(share->mount->type, "devtmpfs") || path_below(share->path, "/dev")))
		return;
	top = inspect_file(searcher, share, share->path);
	if (top)
		walk_from(searcher, top, WALK_NAMES);
}

static void follow_variables(struct searcher *searcher)
{
	for (const struct known_name *name = path_variables; name->pattern; name++) {
		autofree char *value = xstrdup(environment_value(name->pattern) ?: "");

		for (char *rest = value, *path; (path = strsep(&rest, ":"));)
			if (*path == '/' && name->flags & NAME_STARTUP)
				add_startup(searcher, path, name);
			else if (*path == '/' && name->flags & NAME_SECRET)
				add_host_secret(searcher, path, name);
	}
}

static void find_known_files(struct searcher *searcher)
{
	const struct scope *scope = searcher->plan->scope;

	if (wants(searcher, TOPIC_SOCKETS))
		find_sockets(searcher);
	if (wants(searcher, TOPIC_SECRETS))
		find_known_secrets(searcher);
	vec_each(workspace, &scope->workspaces)
		find_startup_below(searcher, *workspace, NAME_IN_PROJECT);
	find_startup_below(searcher, scope->home, NAME_IN_HOME);
	find_startup_below(searcher, NULL, 0);
	follow_variables(searcher);
}

/* False if it was cut short. A directory's links are counted in the first walk that covers it. */
static bool walk_workspace(struct searcher *searcher, struct file *top, string_list *counted)
{
	bool counts = true;

	vec_each(earlier, counted)
		counts &= !path_below(top->host, *earlier) && !path_below(*earlier, top->host);
	if (counts)
		string_list_add(counted, top->host);
	return walk_from(searcher, top, WALK_NAMES | WALK_LINKS | (counts ? WALK_COUNTS_LINKS : 0));
}

static bool search_workspaces(struct searcher *searcher)
{
	const string_list *workspaces = &searcher->plan->scope->workspaces;
	scoped(string_list_free) string_list counted = { 0 };
	bool whole = true;

	vec_each(workspace, workspaces) {
		autovec file_list aliases = { 0 };

		find_aliases(searcher, *workspace, &aliases);
		vec_each(alias, &aliases) {
			add_exposure(searcher,
				     (struct exposure){ EXPOSURE_WORKSPACE, .item = *workspace,
							.file = *alias },
				     USE_READ | ((*alias)->share->writable ? USE_WRITE : 0));
			whole &= walk_workspace(searcher, *alias, &counted);
		}
	}
	shares_each(share, &searcher->facts->views) {
		struct file *top = share->kind == SHARE_WORKSPACE && share == share->top &&
						   !string_list_has(workspaces, share->host)
					   ? inspect_file(searcher, share, share->path)
					   : NULL;

		whole &= !top || walk_workspace(searcher, top, &counted);
	}
	return whole;
}

/* The walk of the whole host leaves these places out, and does not look at names. */
static void search_place(struct searcher *searcher, const char *host, bool walks)
{
	autovec file_list aliases = { 0 };

	find_aliases(searcher, host, &aliases);
	vec_each(alias, &aliases) {
		const struct share *top = (*alias)->share->top;

		add_sample(searcher, *alias);
		if (walks && !streq(host, "/") && !scope_workspace(searcher->plan->scope, host) &&
		    (is_whole_host(top) || top->kind == SHARE_SYSTEM))
			walk_from(searcher, *alias, WALK_NAMES | WALK_SAMPLES);
		else if (!walks && !(*alias)->is.write.possible)
			walk_from(searcher, *alias, WALK_SAMPLES);
	}
}

static void search_places(struct searcher *searcher)
{
	autofree char *runtime = xasprintf("/run/user/%u", searcher->plan->credentials->uid);

	search_place(searcher, searcher->plan->scope->home, true);
	search_place(searcher, runtime, true);
	for (const char *const *scratch = ARGV("/tmp", "/var/tmp", "/dev/shm"); *scratch; scratch++)
		search_place(searcher, *scratch, false);
}

static void omit_rest_of_host(struct searcher *searcher, const struct share *share)
{
	uint32_t rights = landlock_rights_at(&searcher->facts->landlock, share->path);
	unsigned int topics =
		(rights & LANDLOCK_READS ? TOPIC_SECRETS : 0) |
		(may_write_in(searcher, share) && rights & (LANDLOCK_WRITES | LANDLOCK_CREATES)
			 ? TOPIC_STARTUP
			 : 0);

	if (topics)
		search_omit(
			&searcher->result, topics, "/",
			"of the whole host, only the home, the workspace and well-known places are searched")
			->by_design = true;
}

/* A rule for the whole host, or a share of it, already leaves secrets unknown. */
static unsigned int goals_without_names(const struct searcher *searcher, const struct file *top)
{
	return WALK_SAMPLES |
	       (!streq(top->host, "/") && may_link_to_secret(searcher, top) ? WALK_LINKS_TO_SECRETS
									    : 0);
}

/* The system's programs are no secret, and matter only where the guest may change some of them. */
static void search_share(struct searcher *searcher, struct share *share)
{
	struct file *top = inspect_file(searcher, share, share->path);
	bool has_names = share == share->top && share->kind == SHARE_HOST && !is_whole_host(share);

	if (!top || share->kind == SHARE_WORKSPACE || is_emptied(searcher, share))
		return;
	if (share == share->top && is_whole_host(share))
		omit_rest_of_host(searcher, share);
	walk_from(searcher, top,
		  has_names ? WALK_NAMES | WALK_SAMPLES : goals_without_names(searcher, top));
}

/* Landlock can close a share and open a place deep inside it. */
static void search_rule(struct searcher *searcher, const struct file_view *view,
			const struct path_rule *rule)
{
	const struct scope *scope = searcher->plan->scope;
	struct file *file = inspect_at(searcher, view, rule->path);

	if (!file || !share_is_hosts(file->share) || scope_workspace(scope, file->host))
		return;
	add_sample(searcher, file);
	walk_from(searcher, file,
		  is_whole_host(file->share) && !streq(file->host, "/") &&
				  !scope_is_system(scope, file->host) &&
				  !path_below(file->host, scope->home)
			  ? WALK_NAMES | WALK_SAMPLES
			  : goals_without_names(searcher, file));
}

/* What an engine keeps for the sandbox may hold secrets, and a neighbour's socket. */
static void search_own_files(struct searcher *searcher, const struct file_view *view)
{
	if (wants(searcher, TOPIC_SECRETS))
		find_own_secrets(searcher, view);
	vec_each(share, &view->shares) {
		struct file *top = share->kind == SHARE_PRIVATE && share->host &&
						   strstr(share->host, "/volumes/") &&
						   !strstr(share->host, "/kubernetes.io~secret/") &&
						   !strstr(share->host, "/kubernetes.io~projected/")
					   ? inspect_file(searcher, share, share->path)
					   : NULL;

		if (top)
			walk_from(searcher, top, WALK_NAMES);
	}
	for (size_t i = 0; searcher->plan->own_sockets && i < searcher->plan->own_sockets->count;
	     i++) {
		const char *row = searcher->plan->own_sockets->items[i],
			   *path = strchr(row, '=') + 1;
		autofree char *variable = xstrndup(row, strcspn(row, "="));
		struct file *socket = inspect_at(searcher, view, path);

		if (socket)
			add_socket(searcher, socket, socket_variable_named(variable));
	}
}

static bool is_sampled_alone(const struct searcher *searcher, const struct share *share)
{
	return share_stands_alone(share) ||
	       (share_is_hosts(share) && !share->writable && may_write_in(searcher, share));
}

void search_everything(struct searcher *searcher)
{
	const struct search_plan *plan = searcher->plan;
	const file_views *views = &searcher->facts->views;
	bool shares_any = plan->held.count, counted;

	if (plan->root)
		find_sudo(searcher);
	shares_each(share, views) {
		note_stalls(searcher, share);
		if (!share_is_hosts(share) && plan->host_kernel && wants(searcher, TOPIC_DEVICES))
			search_kernel_share(searcher, share);
		if (is_sampled_alone(searcher, share))
			sample_top(searcher, share);
		shares_any |=
			share->kind >= SHARE_WORKSPACE ||
			(share_is_hosts(share) && (may_write_in(searcher, share) ||
						   path_below(plan->scope->home, share->host)));
	}
	if (plan->makes_nodes)
		find_node_directory(searcher);
	vec_each(view, views)
		if ((*view)->is_guests && (*view)->pid)
			search_own_files(searcher, *view);
	if (!shares_any)
		return;
	find_known_files(searcher);
	counted = search_workspaces(searcher);
	search_places(searcher);
	vec_each(rule, &searcher->facts->landlock.rules)
		search_rule(searcher, views->items[0], rule);
	shares_each(share, views)
		if (is_sampled_alone(searcher, share))
			search_share(searcher, share);
	follow_repositories(searcher);
	expose_links(searcher, counted);
}
