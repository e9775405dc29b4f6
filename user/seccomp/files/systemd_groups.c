#include "seccomp/files/systemd_groups.h"

#include "base/child.h"
#include "base/embed.h"
#include "base/string_set.h"

#define NESTING_LIMIT 4

EMBED_FILE(usual_groups, "data/systemd_groups.txt");

/* A group's name stands at the start of a line, and its members are indented. */
static void parse_groups(const char *text, struct systemd_groups *groups)
{
	autofree char *copy = xstrdup(text);
	struct call_group_members *group = NULL;

	for (char *rest = copy, *line; (line = strsep(&rest, "\n"));) {
		line[strcspn(line, "#")] = '\0';
		if (*line == '@') {
			group = vec_push(&groups->groups);
			group->name = xstrdup(strsep(&line, " "));
		}
		for (char *word; group && (word = strsep(&line, " \t"));)
			if (*word)
				string_list_add(&group->members, word);
	}
}

void systemd_groups_load(bool ask_host, struct systemd_groups *groups)
{
	scoped(child_result_free) struct child_result result = { 0 };
	struct child_spec spec = { .argv = ARGV("systemd-analyze", "syscall-filter"),
				   .environment = ARGV("SYSTEMD_COLORS=0") };

	if (ask_host && child_run_checked(&spec, &result) == 0)
		parse_groups(buffer_text(&result.out), groups);
	groups->source = groups->groups.count ? "this host's systemd" : "systemd 252";
	if (!groups->groups.count)
		parse_groups(usual_groups, groups);
}

void systemd_groups_free(struct systemd_groups *groups)
{
	vec_each(group, &groups->groups) {
		free(group->name);
		string_list_free(&group->members);
	}
	vec_free(&groups->groups);
}

static bool expand(const struct systemd_groups *groups, const char *word, int depth,
		   string_list *calls)
{
	if (*word != '@') {
		string_set_add(calls, word);
		return true;
	}
	vec_each(group, &groups->groups) {
		if (!streq(group->name, word) || depth == NESTING_LIMIT)
			continue;
		vec_each(member, &group->members)
			expand(groups, *member, depth + 1, calls);
		return true;
	}
	return false;
}

bool systemd_groups_expand(const struct systemd_groups *groups, const char *word,
			   string_list *calls)
{
	return expand(groups, word, 0, calls);
}
