#include "audit/setup/sudo_rules.h"

#include <ctype.h>
#include <grp.h>
#include <pwd.h>

#include "base/json_lookup.h"
#include "base/phrase.h"

#define UPPER_CASE "ABCDEFGHIJKLMNOPQRSTUVWXYZ_"
/* Each name is compared with each rule, and the guest writes both. */
#define NAME_LIMIT 256

static bool is_member(const struct group *group, const struct passwd *user, const gid_list *groups)
{
	vec_each(gid, groups)
		if (*gid == group->gr_gid)
			return true;
	return group->gr_gid == user->pw_gid ||
	       text_is_among(user->pw_name, (const char *const *)group->gr_mem);
}

void sudo_names(const char *passwd, const char *group, uid_t uid, const gid_list *groups,
		string_list *names)
{
	autofclose FILE *users = checked_allocation(fmemopen((char *)passwd, strlen(passwd), "r"));
	autofclose FILE *teams = checked_allocation(fmemopen((char *)group, strlen(group), "r"));
	const struct passwd *user;

	while ((user = fgetpwent(users)) && user->pw_uid != uid)
		continue;
	if (!user)
		return;
	string_list_add_all(names, (const char *const[]){ "ALL", user->pw_name, NULL });
	say(names, "#%u", uid);
	for (const struct group *team; names->count < NAME_LIMIT && (team = fgetgrent(teams));)
		if (is_member(team, user, groups)) {
			say(names, "%%%s", team->gr_name);
			say(names, "%%#%u", team->gr_gid);
		}
}

/* One line for each statement, with no comment, no quote and no blank beside one of `marks`. */
static void split_statements(const char *text, const char *marks, string_list *statements)
{
	autobuffer struct buffer line = { 0 };
	bool spaced = false;

	for (;; text++) {
		bool continued = starts_with(text, "\\\n");

		text += continued;
		if (*text == '#' && !isdigit((unsigned char)text[1]))
			text = strchrnul(text, '\n');
		if (!continued && (!*text || *text == '\n')) {
			if (line.size)
				*vec_push(statements) = take(line).data;
			if (!*text)
				return;
		} else if (isspace((unsigned char)*text)) {
			spaced = true;
		} else if (*text != '"') {
			if (take(spaced) && line.size && !strchr(marks, *text) &&
			    !strchr(marks, line.data[line.size - 1]))
				buffer_append(&line, " ", 1);
			buffer_append(&line, text, 1);
		}
	}
}

/* In a list, as among the rules, the last that applies decides. sudo ignores a name's case. */
static bool lists(const char *list, size_t length, const string_list *names)
{
	autofree char *copy = xstrndup(list, length);
	bool listed = false;

	for (char *rest = copy, *name; (name = strsep(&rest, ","));)
		vec_each(own, names)
			if (strcasecmp(*own, name + (*name == '!')) == 0)
				listed = *name != '!';
	return listed;
}

static enum sudo_grant after_rule(enum sudo_grant before, bool gives_all, bool asks)
{
	return gives_all ? asks ? SUDO_NONE : SUDO_ALL : asks ? before : before ?: SUDO_SOME;
}

struct sudoers {
	string_list names; /* with the aliases that hold the user */
	bool never_asks;
	enum sudo_grant grant;
};

/* These hold wherever they stand. */
static void read_declaration(struct sudoers *sudoers, const char *line)
{
	const char *rest = line + strcspn(line, " :");

	if (strstr(line, "!authenticate"))
		sudoers->never_asks |= starts_with(line, "Defaults ") ||
				       (starts_with(line, "Defaults:") &&
					lists(rest + 1, strcspn(rest + 1, " "), &sudoers->names));
	for (; starts_with(line, "User_Alias ") && *rest; rest = strchrnul(rest, ':')) {
		size_t name = strcspn(++rest, "=:");
		const char *members = rest + name + (rest[name] == '=');

		if (sudoers->names.count < NAME_LIMIT &&
		    lists(members, strcspn(members, ":"), &sudoers->names))
			*vec_push(&sudoers->names) = xstrndup(rest, name);
	}
}

/* USERS HOSTS=(RUN-AS) TAG:COMMAND,... A run-as or tag holds for the commands after it too. */
static void read_rule(struct sudoers *sudoers, const char *line)
{
	static char *roots[] = { "ALL", "root", "#0" };
	const char *hosts = strchrnul(line, ' '), *rest = strchrnul(hosts, '=');
	bool everywhere = starts_with(hosts, " ALL="), as_root = true, asks = !sudoers->never_asks;

	if (!lists(line, hosts - line, &sudoers->names))
		return;
	for (; *rest; rest = strchrnul(rest, ',')) {
		if (*++rest == '(') {
			as_root = lists(rest + 1, strcspn(rest + 1, ":)"),
					&(string_list){ roots, ARRAY_SIZE(roots) });
			rest += strcspn(rest, ")");
			rest += *rest == ')';
		}
		for (; rest[strspn(rest, UPPER_CASE)] == ':'; rest = strchr(rest, ':') + 1)
			asks = starts_with(rest, "PASSWD:") ||
			       (asks && !starts_with(rest, "NOPASSWD:"));
		if (*rest != '!')
			sudoers->grant = after_rule(
				sudoers->grant,
				everywhere && as_root &&
					(streq(rest, "ALL") || starts_with(rest, "ALL,")),
				asks);
	}
}

enum sudo_grant sudoers_grant(const char *text, const string_list *names)
{
	scoped(string_list_free) string_list statements = { 0 };
	struct sudoers sudoers = { 0 };

	vec_each(name, names)
		string_list_add(&sudoers.names, *name);
	split_statements(text, ",=:()", &statements);
	vec_each(statement, &statements)
		read_declaration(&sudoers, *statement);
	vec_each(statement, &statements)
		read_rule(&sudoers, *statement);
	string_list_free(&sudoers.names);
	return sudoers.grant;
}

/* permit|deny OPTION... USER|:GROUP [as TARGET] [cmd COMMAND] */
static enum sudo_grant after_doas_rule(enum sudo_grant before, char *rest, const string_list *names)
{
	bool permits = streq(strsep(&rest, " "), "permit"), asks = true;
	autofree char *name = NULL;
	const char *word;

	while (is_one_of(word = strsep(&rest, " "), "nopass", "nolog", "persist", "keepenv") ||
	       (word && starts_with(word, "setenv"))) {
		asks &= !(permits && streq(word, "nopass"));
		if (*word == 's' && !strchr(word, '}') && strsep(&rest, "}") && rest)
			rest += *rest == ' ';
	}
	if (!word)
		return before;
	name = xasprintf("%s%s%s", *word == ':' ? "%" : "",
			 isdigit((unsigned char)word[*word == ':']) ? "#" : "",
			 word + (*word == ':'));
	if (!string_list_has(names, name))
		return before;
	return after_rule(before, !rest || is_one_of(rest, "as root", "as 0"), asks);
}

enum sudo_grant doas_grant(const char *text, const string_list *names)
{
	scoped(string_list_free) string_list statements = { 0 };
	enum sudo_grant grant = SUDO_NONE;

	split_statements(text, "", &statements);
	vec_each(statement, &statements)
		grant = after_doas_rule(grant, *statement, names);
	return grant;
}
