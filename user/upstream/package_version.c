#include "upstream/package_version.h"

#include <ctype.h>

#include "upstream/version.h"

#define DIGITS "0123456789"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

/* Moves both past their digits. */
static int compare_numbers(const char **left, const char **right)
{
	const char *first = *left + strspn(*left, "0"), *second = *right + strspn(*right, "0");
	size_t digits = strspn(first, DIGITS);

	*left = first + digits;
	*right = second + strspn(second, DIGITS);
	return compare_values(digits, strspn(second, DIGITS)) ?: memcmp(first, second, digits);
}

/* A tilde sorts before the end of a run of non-digits, and letters before other characters. */
static int package_weight(char c)
{
	if (c == '~')
		return -1;
	if (!c || isdigit((unsigned char)c))
		return 0;
	return (unsigned char)c + (isalpha((unsigned char)c) ? 0 : 256);
}

static int compare_dpkg(const char *left, const char *right)
{
	int order = 0;

	while (!order && (*left || *right)) {
		for (; package_weight(*left) || package_weight(*right); left++, right++)
			if (*left != *right)
				return compare_values(package_weight(*left),
						      package_weight(*right));
		order = compare_numbers(&left, &right);
	}
	return order;
}

/* What can come next in an RPM version, lowest first. Other characters only separate. */
enum segment {
	SEGMENT_TILDE,
	SEGMENT_END,
	SEGMENT_CARET,
	SEGMENT_LETTERS,
	SEGMENT_NUMBER
};

static enum segment next_segment(const char **text)
{
	*text += strcspn(*text, DIGITS LETTERS "~^");
	if (isalnum((unsigned char)**text))
		return isdigit((unsigned char)**text) ? SEGMENT_NUMBER : SEGMENT_LETTERS;
	return **text == '~' ? SEGMENT_TILDE : **text ? SEGMENT_CARET : SEGMENT_END;
}

static int compare_rpm(const char *left, const char *right)
{
	int order = 0;

	while (!order) {
		enum segment ours = next_segment(&left), theirs = next_segment(&right);
		size_t length = strspn(left, LETTERS) ?: 1, other = strspn(right, LETTERS) ?: 1;

		if (ours != theirs || ours == SEGMENT_END)
			return compare_values(ours, theirs);
		if (ours == SEGMENT_NUMBER) {
			order = compare_numbers(&left, &right);
			continue;
		}
		order = memcmp(left, right, length < other ? length : other)
				?: compare_values(length, other);
		left += length;
		right += other;
	}
	return order;
}

static const char *cut_revision(char *text)
{
	char *hyphen = strrchr(text, '-');

	if (!hyphen)
		return "";
	*hyphen = '\0';
	return hyphen + 1;
}

bool package_version_is_rpm(const char *version)
{
	static const char *const tags[] = { ".el", "+el", "_el", ".fc", ".amzn" };

	array_each(tag, tags)
		for (const char *at = version; (at = strstr(at, *tag)); at++)
			if (isdigit((unsigned char)at[strlen(*tag)]))
				return true;
	return false;
}

int package_version_compare(const char *left, const char *right)
{
	int (*compare)(const char *, const char *) =
		package_version_is_rpm(left) || package_version_is_rpm(right) ? compare_rpm
									      : compare_dpkg;
	autofree char *left_upstream = xstrdup(version_after_epoch(left));
	autofree char *right_upstream = xstrdup(version_after_epoch(right));
	const char *left_revision = cut_revision(left_upstream);
	const char *right_revision = cut_revision(right_upstream);

	return compare(left_upstream, right_upstream) ?: compare(left_revision, right_revision);
}
