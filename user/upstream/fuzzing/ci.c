#include "upstream/fuzzing/ci.h"

#include <ctype.h>
#include <regex.h>

#define DEPTH_LIMIT 4
#define LINE_LIMIT 2000
#define WORD_SEPARATORS " \t\"'`;&|()[],=:"

/* Where a command begins, past any variable settings and wrappers. */
#define COMMAND                                                    \
	"(^|[;&|(`]|(run|command|script|cmd):) *(- +)?[\"']?[@-]?" \
	"((RUN|CMD|ENTRYPOINT|sudo|exec|time|nice|env|do|then|if|timeout +[^ ]+|[A-Z_]+=[^ ]*) +)*"
#define CARGO COMMAND "cargo[ -](\\+[^ ]+ +)?"

static const struct {
	enum evidence_kind kind;
	const char *pattern;
} signals[] = {
	/* The first that matches decides. */
	{ EVIDENCE_CI_SMOKE_TEST, COMMAND "make +syzkaller-smoke-test" },
	{ EVIDENCE_CI_BUILDS, CARGO "fuzz +run .*-runs=0( |$)" },
	{ EVIDENCE_CI_RUNS, CARGO "(fuzz +run|afl +fuzz|hfuzz +run|bolero +test)" },
	{ EVIDENCE_CI_RUNS, COMMAND "go +test +(.* )?--?fuzz[ =]" },
	{ EVIDENCE_CI_RUNS,
	  COMMAND "([^ ]*/)?(honggfuzz|afl-fuzz|go-fuzz|syz-manager) +(-[^-hv]|--[^hv])" },
	{ EVIDENCE_CI_RUNS, " -max_total_time=" },
	{ EVIDENCE_CI_RUNS, "uses: *google/(oss-fuzz|clusterfuzzlite)/.*run_fuzzers" },
	{ EVIDENCE_CI_BUILDS, CARGO "(fuzz +(build|check)|afl +build|hfuzz +build)" },
	{ EVIDENCE_CI_BUILDS, "uses: *google/(oss-fuzz|clusterfuzzlite)/.*build_fuzzers" },
};

struct scan {
	const struct checkout *checkout;
	struct posture *posture;
	regex_t signals[ARRAY_SIZE(signals)];
	bool *visited; /* for each path */
	string_list make_targets;
};

static void scan_file(struct scan *scan, const char *path, int depth);
static void scan_line(struct scan *scan, const char *path, size_t number, char *line, int depth);

static bool is_ci_file(const char *path)
{
	static const char *const places[] = { ".github/workflows/", ".github/actions/",
					      ".buildkite/",	    ".circleci/",
					      ".gitlab-ci",	    ".cirrus.yml",
					      ".travis.yml",	    "Jenkinsfile" };

	array_each(place, places)
		if (starts_with(path, *place))
			return !ends_with(path, ".md") && !ends_with(path, ".txt");
	return false;
}

static bool is_script(const char *path)
{
	const char *name = basename(path);

	return ends_with(name, ".sh") || ends_with(name, ".bash") || ends_with(name, ".py") ||
	       starts_with(name, "Dockerfile") ||
	       (!strchr(name, '.') && !streq(name, "Makefile") && !isupper((unsigned char)*name));
}

/* A comment, a step's title, or a message. */
static bool is_talk(const char *line)
{
	static const char *const openings[] = { "#", "name:", "label:", "description:" };

	line += strspn(line, " \t-@");
	array_each(opening, openings)
		if (starts_with(line, *opening))
			return true;
	line += starts_with(line, "run: ") ? strlen("run: ") : 0;
	return (starts_with(line, "echo ") || starts_with(line, "printf ")) &&
	       !strpbrk(line, "&|;");
}

/* A word may name a script from the root or from beside its file, or a directory that is built. */
static void follow_path(struct scan *scan, const char *from, const char *word, bool builds_image,
			int depth)
{
	autofree char *beside = xasprintf("%.*s%s", (int)(basename(from) - from), from, word);
	autofree char *image = xasprintf("%s%sDockerfile", word, ends_with(word, "/") ? "" : "/");

	if (is_script(word)) {
		scan_file(scan, word, depth + 1);
		scan_file(scan, beside, depth + 1);
	}
	if (builds_image)
		scan_file(scan, image, depth + 1);
}

static void follow_make_target(struct scan *scan, const char *target, int depth)
{
	autobuffer struct buffer text = { 0 };
	bool inside = false;
	size_t number = 0;

	if (!strcasestr(target, "fuzz") || string_list_has(&scan->make_targets, target) ||
	    scan->make_targets.count > 64 || !checkout_read(scan->checkout, "Makefile", &text))
		return;
	string_list_add(&scan->make_targets, target);
	for (char *rest = text.data, *line; (line = next_line(&rest, &number));)
		if (*line != '\t')
			inside = starts_with(line, target) && line[strlen(target)] == ':';
		else if (inside)
			scan_line(scan, "Makefile", number, line, depth + 1);
}

static void follow_words(struct scan *scan, const char *path, char *line, int depth)
{
	/* These name a script and do not run it. */
	static const char *const mentions[] = { "shellcheck", "shfmt", "chmod", "cat", "hadolint" };
	bool builds_image = strstr(line, "docker build") || strstr(line, "podman build");
	bool makes = false, mentioned = false;

	for (const char *word; (word = strsep(&line, WORD_SEPARATORS));) {
		word += starts_with(word, "./") ? strlen("./") : 0;
		if (makes)
			follow_make_target(scan, word, depth);
		if (*word && !mentioned)
			follow_path(scan, path, word, builds_image, depth);
		makes |= streq(word, "make");
		array_each(mention, mentions)
			mentioned |= streq(word, *mention);
	}
}

static void scan_line(struct scan *scan, const char *path, size_t number, char *line, int depth)
{
	char *comment = strstr(line, " #");

	if (comment)
		*comment = '\0';
	if (is_talk(line) || strlen(line) > LINE_LIMIT)
		return;
	line += strspn(line, " \t");
	if (strstr(line, "fuzz") || strstr(line, "syz") || strstr(line, "max_total_time") ||
	    strstr(line, "cargo"))
		for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
			if (regexec(&scan->signals[i], line, 0, NULL, 0) == 0) {
				posture_add(scan->posture, signals[i].kind, path, number, "%s",
					    line);
				return;
			}
	follow_words(scan, path, line, depth);
}

static void scan_file(struct scan *scan, const char *path, int depth)
{
	size_t index = checkout_seek(scan->checkout, path), number = 0;
	autobuffer struct buffer text = { 0 };

	if (depth > DEPTH_LIMIT || index == scan->checkout->paths.count ||
	    !streq(scan->checkout->paths.items[index], path) || scan->visited[index])
		return;
	scan->visited[index] = true;
	if (!checkout_read(scan->checkout, path, &text))
		return;
	for (char *rest = text.data, *line; (line = next_line(&rest, &number));) {
		size_t first = number;

		/* A backslash carries a command over to the next line. */
		while (rest && ends_with(line, "\\")) {
			rest[-2] = rest[-1] = ' ';
			next_line(&rest, &number);
		}
		scan_line(scan, path, first, line, depth);
	}
}

void fuzz_scan_ci(const struct checkout *checkout, struct posture *posture)
{
	autofree bool *visited = xcalloc(checkout->paths.count + 1, sizeof(*visited));
	struct scan scan = { checkout, posture, .visited = visited };

	for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
		if (regcomp(&scan.signals[i], signals[i].pattern, REG_EXTENDED | REG_NOSUB) != 0)
			abort();
	vec_each(path, &checkout->paths)
		if (is_ci_file(*path))
			scan_file(&scan, *path, 0);
	posture->ci_checked = true;
	array_each(regex, scan.signals)
		regfree(regex);
	string_list_free(&scan.make_targets);
}
