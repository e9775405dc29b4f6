/* Finds the harnesses, dashboard and credits of a checkout. Nothing in it is run. */
#include <ctype.h>
#include <libgen.h>
#include <regex.h>
#include <unistd.h>

#include "upstream/fuzzing/ci.h"
#include "upstream/git.h"

#define DASHBOARDS "syzkaller.appspot.com/"
#define ENTRY_POINT "LLVMFuzzerTestOneInput"
#define EVIDENCE_LIMIT 10000

struct source_file {
	const struct checkout *checkout;
	struct posture *posture;
	const char *path;
	char *text;
};

static void add_target(const struct source_file *file, size_t line, const char *kind,
		       const char *name, size_t length)
{
	if (file->posture->targets++ < EVIDENCE_LIMIT)
		posture_add(file->posture, EVIDENCE_HARNESS, file->path, line, "%s %.*s", kind,
			    (int)length, name);
}

/* FuzzyMatch() is no fuzzer: one takes a *testing.F or, for go-fuzz, bytes and returns an int. */
static void find_go_targets(struct source_file *file)
{
	size_t number = 0;

	for (char *line; (line = next_line(&file->text, &number));) {
		const char *name = line + strlen("func ");

		if (starts_with(line, "func Fuzz") &&
		    !islower((unsigned char)name[strlen("Fuzz")]) &&
		    (strstr(line, "testing.F)") || strstr(line, "[]byte) int")))
			add_target(file, number, "Go function", name, strcspn(name, "("));
	}
}

/* A definition has a type before the name and a body after the parameters. */
static void find_c_target(struct source_file *file)
{
	const char *line = file->text;
	size_t number = 1;

	for (const char *at = file->text; (at = strstr(at, ENTRY_POINT)); at++) {
		const char *close = memchr(at, ')', strnlen(at, 256));

		for (const char *end; (end = memchr(line, '\n', at - line)); line = end + 1)
			number++;
		if (close && close[1 + strspn(close + 1, " \t\n")] == '{' &&
		    !strchr("/*", line[strspn(line, " \t")])) {
			add_target(file, number, "libFuzzer entry point", ENTRY_POINT,
				   strlen(ENTRY_POINT));
			return;
		}
	}
}

static bool is_fuzz_crate(const char *path, const char *manifest)
{
	return streq(path, "fuzz/Cargo.toml") || ends_with(path, "/fuzz/Cargo.toml") ||
	       strstr(manifest, "\ncargo-fuzz") || strstr(manifest, "\nlibfuzzer-sys");
}

static void find_cargo_targets(struct source_file *file)
{
	bool in_binary = false;
	size_t number = 0;

	if (!is_fuzz_crate(file->path, file->text))
		return;
	for (char *line; (line = next_line(&file->text, &number));) {
		const char *quote = strpbrk(line, "\"'");

		line += strspn(line, " \t");
		if (*line == '[')
			in_binary = starts_with(line, "[[bin]]");
		else if (in_binary && quote && starts_with(line, "name"))
			add_target(file, number, "cargo-fuzz target", quote + 1,
				   strcspn(quote + 1, "\"'"));
	}
}

/* Its crate's manifest sorts first, and has counted it already if it lists targets. */
static void find_rust_target(struct source_file *file)
{
	const char *directory = strstr(file->path, "fuzz_targets/");
	autofree char *manifest = NULL;

	if (!directory || !(strstr(file->text, "fuzz_target!") || strstr(file->text, "fuzz!")))
		return;
	manifest = xasprintf("%.*sCargo.toml", (int)(directory - file->path), file->path);
	vec_each(piece, &file->posture->evidence)
		if (streq(piece->path, manifest))
			return;
	add_target(file, 0, "cargo-fuzz target", strrchr(file->path, '/') + 1,
		   strcspn(strrchr(file->path, '/') + 1, "."));
}

/* OSS-Fuzz's script names a package, whose directory may since have gone. */
static void find_stale_targets(struct source_file *file)
{
	size_t number = 0;

	for (char *line; (line = next_line(&file->text, &number));) {
		const char *command = strsep(&line, " "), *package = strsep(&line, " ");
		autofree char *directory = NULL;
		size_t index;

		if (!package || !starts_with(command, "compile_") ||
		    !ends_with(command, "go_fuzzer") || !file->posture->engine ||
		    engine_by_url(package) != file->posture->engine)
			continue;
		for (int slashes = 0; slashes < 3 && package; slashes++)
			package = strchr(package + 1, '/');
		if (!package)
			continue;
		directory = xasprintf("%s/", package + 1);
		index = checkout_seek(file->checkout, directory);
		if (index == file->checkout->paths.count ||
		    !starts_with(file->checkout->paths.items[index], directory))
			posture_add(file->posture, EVIDENCE_STALE, file->path, number,
				    "builds a target in %s, which is not in the tree", package + 1);
	}
}

/* Only the project's own: links to the kernel's dashboard, or to single bugs, are common. */
static void find_dashboard(const struct source_file *file)
{
	const char *name = file->posture->name;

	for (const char *at = file->text; (at = strstr(at, DASHBOARDS)); at++) {
		const char *page = at + strlen(DASHBOARDS);
		size_t number = 1;

		if (posture_find(file->posture, EVIDENCE_DASHBOARD) || streq(name, "upstream") ||
		    strncasecmp(page, name, strlen(name)) != 0 ||
		    isalnum((unsigned char)page[strlen(name)]) || page[strlen(name)] == '-' ||
		    page[strlen(name)] == '?')
			continue;
		for (const char *c = file->text; c < at; c++)
			number += *c == '\n';
		posture_add(file->posture, EVIDENCE_DASHBOARD, file->path, number,
			    "https://" DASHBOARDS "%s", name);
	}
}

static void scan_source(const struct checkout *checkout, const char *path, struct posture *posture)
{
	static const struct {
		const char *ending;
		void (*find)(struct source_file *file);
	} languages[] = {
		{ ".go", find_go_targets },
		{ "Cargo.toml", find_cargo_targets },
		{ ".rs", find_rust_target },
		{ ".c", find_c_target },
		{ ".cc", find_c_target },
		{ ".cpp", find_c_target },
		{ ".sh", find_stale_targets },
		{ ".md" },
		{ ".rst" },
		{ ".txt" },
		{ ".yaml" },
		{ ".yml" },
		{ "README" },
	};

	array_each(language, languages) {
		autobuffer struct buffer text = { 0 };
		struct source_file file = { checkout, posture, path };

		if (!ends_with(path, language->ending) || !checkout_read(checkout, path, &text))
			continue;
		file.text = text.data;
		if (language->find)
			language->find(&file);
		else
			find_dashboard(&file);
	}
}

static bool has_history(const char *root)
{
	autofree char *path = xasprintf("%s/.git", root);

	return access(path, F_OK) == 0;
}

#define FUZZER "(fuzz|syzbot|syzkaller|afl([^a-z]|$))"
#define FOUND "(found|caught|discovered|detected|reported|triggered|spotted|identified|uncovered)"

/* A trailer, a sentence, or a link to a finding. Merely naming a fuzzer is a build chore. */
static const char credit[] =
	"(reported|found)-by: *[^ ]* ?[^ ]*" FUZZER "|(^|[^a-z])" FOUND
	" (by|with|via|using|through|during|while|when) ([^ .]+ ){0,3}[^ ]*" FUZZER
	"|fuzz(er|ers|ing)? (has |have )?" FOUND
	"|credit to oss-?fuzz|oss-fuzz(/issues/detail|\\.com/(issues|testcase)| (issue |bug )?#?[0-9]{4})";

static int count_credits(const char *root, long *credited)
{
	autoresult struct child_result log = { 0 };
	regex_t pattern;
	bool shallow;

	if (!has_history(root))
		return fail_input(ENOENT, "the tree has no git history");
	TRY(git_is_shallow(root, &shallow));
	if (shallow)
		return fail_input(ENOENT, "the clone is shallow");
	TRY(git_run(root,
		    ARGV("rev-list", "--no-merges", "--format=%B%x01", "-i", "-E",
			 "--grep=fuzz|syz|afl", "HEAD", "--"),
		    NULL, &log));
	if (regcomp(&pattern, credit, REG_EXTENDED | REG_ICASE | REG_NOSUB) != 0)
		return fail_host(ENOMEM, "cannot compile a pattern");
	*credited = 0;
	for (char *rest = log.out.data; rest;) {
		char *message = strsep(&rest, "\1");

		/* A sentence may be wrapped anywhere. */
		for (char *end = message; (end = strchr(end, '\n'));)
			*end = ' ';
		*credited += regexec(&pattern, message, 0, NULL, 0) == 0;
	}
	regfree(&pattern);
	return 0;
}

/* The last part of a URL or path, without ".git". */
static char *project_name(const char *location)
{
	autofree char *copy = xstrdup(location);
	const char *name = basename(copy);

	return xstrndup(name, strlen(name) - (ends_with(name, ".git") ? strlen(".git") : 0));
}

int posture_scan(const char *root, const char *oss_fuzz, const struct engine *engine,
		 struct posture *posture)
{
	autocheckout struct checkout checkout = { 0 };
	autofree char *origin = NULL, *top = realpath(root, NULL);

	*posture = (struct posture){ .scanned = true,
				     .date = date_today(),
				     .fixes_credited = NOT_COUNTED,
				     .advisories_credited = NOT_COUNTED };
	TRY(checkout_list(root, &checkout));
	if (!checkout.paths.count)
		return fail_input(ENOENT, "%s holds no files", root);
	if (string_list_has(&checkout.paths, "HEAD") && string_list_has(&checkout.paths, "config"))
		return fail_input(EINVAL, "%s is a bare repository; give a checkout of it", root);
	if (has_history(root))
		git_line(root, ARGV("config", "--local", "--get", "remote.origin.url"), &origin);
	posture->name = project_name(origin ?: top ?: root);
	posture->engine = engine ?: engine_by_url(origin) ?: engine_by_name(posture->name);
	if (posture->engine) {
		free(posture->name);
		posture->name = xstrdup(posture->engine->id);
	}
	vec_each(path, &checkout.paths)
		scan_source(&checkout, *path, posture);
	fuzz_scan_ci(&checkout, posture);
	if (count_credits(root, &posture->fixes_credited) < 0)
		posture_add(posture, EVIDENCE_NOTE, NULL, 0, "fixes not counted: %s",
			    error_message());
	return oss_fuzz ? posture_check_oss_fuzz(posture, oss_fuzz, origin) : 0;
}
