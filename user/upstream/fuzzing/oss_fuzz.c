/* Enrolment in OSS-Fuzz, which a project's own tree need not mention. */
#include <unistd.h>

#include "upstream/fuzzing/checkout.h"
#include "upstream/fuzzing/posture.h"

#define MANIFEST "/project.yaml"

/* HOST/OWNER/NAME, to be freed. */
static char *plain_url(const char *url)
{
	char *plain, *colon;

	url = strstr(url, "://") ? strstr(url, "://") + strlen("://") : url;
	plain = xstrdup(strchr(url, '@') ? strchr(url, '@') + 1 : url);
	if ((colon = strchr(plain, ':')))
		*colon = '/';
	if (ends_with(plain, "/"))
		plain[strlen(plain) - 1] = '\0';
	if (ends_with(plain, ".git"))
		plain[strlen(plain) - strlen(".git")] = '\0';
	return plain;
}

static bool is_ours(const struct posture *posture, const char *url, const char *repository)
{
	autofree char *theirs = plain_url(repository), *ours = url ? plain_url(url) : NULL;

	return (posture->engine && engine_by_url(theirs) == posture->engine) ||
	       (ours && strcasecmp(ours, theirs) == 0);
}

static void read_manifest(struct posture *posture, const char *url, const char *path, char *text)
{
	bool ours = false, disabled = false;
	size_t number = 0, found = 0;

	for (char *line; (line = next_line(&text, &number));) {
		const char *key = strsep(&line, ":");
		const char *value = line ? strtok_r(line, " \t\"'", &line) : NULL;

		if (value && streq(key, "main_repo")) {
			ours = is_ours(posture, url, value);
			found = number;
		}
		disabled |= streq(key, "disabled") && strcasecmp(value ?: "", "false") != 0;
	}
	if (ours)
		posture_add(posture, disabled ? EVIDENCE_NOTE : EVIDENCE_OSS_FUZZ, path, found,
			    "%s",
			    disabled ? "its OSS-Fuzz project is disabled" : "enrolled in OSS-Fuzz");
}

static void forget_enrolment(struct posture *posture)
{
	size_t kept = 0;

	vec_each(piece, &posture->evidence)
		if (piece->kind != EVIDENCE_OSS_FUZZ) {
			posture->evidence.items[kept++] = *piece;
		} else {
			free(piece->path);
			free(piece->detail);
		}
	posture->evidence.count = kept;
}

int posture_check_oss_fuzz(struct posture *posture, const char *oss_fuzz, const char *url)
{
	autofree char *root = xasprintf("%s/projects", oss_fuzz);
	autocheckout struct checkout projects = { 0 };

	if (access(oss_fuzz, F_OK) == 0 && access(root, F_OK) != 0)
		return fail_input(ENOENT, "%s is no checkout of OSS-Fuzz: it has no projects/",
				  oss_fuzz);
	if (!posture->engine && !url)
		return fail_input(
			EINVAL,
			"the checkout has no origin to look for in OSS-Fuzz; give --engine");
	TRY(checkout_list(root, &projects));
	forget_enrolment(posture);
	vec_each(path, &projects.paths) {
		autofree char *shown = xasprintf("projects/%s", *path);
		autobuffer struct buffer text = { 0 };

		if (streq(strchr(*path, '/'), MANIFEST) && checkout_read(&projects, *path, &text))
			read_manifest(posture, url, shown, text.data);
	}
	posture->oss_fuzz_checked = true;
	return 0;
}
