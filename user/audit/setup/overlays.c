/* An overlay shows each of its lower directories, and writes into its upper one. */
#include <limits.h>
#include <unistd.h>

#include "audit/setup/collector.h"
#include "base/json_lookup.h"

#define LAYER_LIMIT 512
#define ANCESTORS_READ 16
#define THROWAWAY "/tmp-overlay-"

/* The kernel escapes a byte as \ooo, and whoever mounted it may have escaped a colon or a comma. */
static void split_layers(const char *value, size_t length, bool is_list, string_list *layers)
{
	autobuffer struct buffer path = { 0 };
	bool escaped = false;

	for (const char *at = value, *end = value + length; at <= end; at++) {
		char byte = at < end ? *at : '\0';

		if (byte == '\\' && end - at > 3 && strspn(at + 1, "01234567") >= 3) {
			byte = (char)((at[1] & 3) << 6 | (at[2] & 7) << 3 | (at[3] & 7));
			at += 3;
		}
		if (byte && (take(escaped) || !is_list || (byte != ':' && byte != '\\'))) {
			buffer_append(&path, &byte, 1);
		} else if (byte == '\\') {
			escaped = true;
		} else if (path.size) {
			const char *named = path_below(path.data, "/oldroot") ?: path.data;

			string_list_add(layers,
					*named == '/' && !path_below(named, "/proc") ? named : "");
			buffer_free(&path);
		}
	}
}

void overlay_layers_parse(const char *options, string_list *lower, char **upper)
{
	scoped(string_list_free) string_list uppers = { 0 };

	for (const char *at = options; *at; at += strcspn(at, ","), at += *at == ',') {
		size_t key = strcspn(at, "=,");
		const char *value = at + key + (at[key] == '=');

		if (starts_with(at, "lowerdir") || starts_with(at, "datadir+="))
			split_layers(value, strcspn(value, ","), at[key - 1] != '+', lower);
		else if (starts_with(at, "upperdir="))
			split_layers(value, strcspn(value, ","), false, &uppers);
	}
	*upper = uppers.count && !starts_with(*uppers.items, THROWAWAY) ? xstrdup(*uppers.items)
									: NULL;
}

static char *path_given_to(pid_t pid, const char *path)
{
	autofree char *relative = xasprintf("/proc/%d/cwd/%s", pid, path);

	return realpath(*path == '/' ? path : relative, NULL) ?: xstrdup("");
}

/* The outermost is the one that the caller started, and is out of the guest's reach. */
static pid_t find_bwrap(pid_t pid, string_list *arguments)
{
	struct proc_stat stat;
	pid_t found = 0;

	for (int i = 0; i < ANCESTORS_READ && proc_stat_read(pid, &stat) && stat.parent != getpid();
	     i++) {
		scoped(string_list_free) string_list its = { 0 };

		read_arguments(pid = stat.parent, &its);
		if (its.count && streq(basename(*its.items), "bwrap") &&
		    string_list_has(&its, "--overlay-src") &&
		    same_namespace(pid, getpid(), "user")) {
			string_list_free(arguments);
			*arguments = take(its);
			found = pid;
		}
	}
	return found;
}

/* bwrap gives the kernel descriptors, so only its own arguments name the layers. */
static void name_from_bwrap(pid_t guest, const char *path, string_list *lower, char **upper)
{
	scoped(string_list_free) string_list words = { 0 }, sources = { 0 };
	pid_t bwrap = find_bwrap(guest, &words);

	for (size_t i = 0; i + 1 < words.count; i++) {
		size_t place = streq(words.items[i], "--overlay") ? i + 3 : i + 1;

		if (streq(words.items[i], "--overlay-src"))
			*vec_push(&sources) = path_given_to(bwrap, words.items[++i]);
		else if (is_one_of(words.items[i], "--overlay", "--tmp-overlay", "--ro-overlay")) {
			if (place < words.count &&
			    streq(path_below(words.items[place], path), "") &&
			    sources.count == lower->count) {
				string_list_free(lower);
				*lower = take(sources);
				free(*upper);
				*upper = place == i + 3 ? path_given_to(bwrap, words.items[i + 1])
							: NULL;
			}
			string_list_free(&sources);
		}
	}
}

static void add_layer(struct setup_facts *facts, const struct share *overlay, const char *layer,
		      bool is_upper)
{
	struct file_facts *files = &facts->files;
	autofree char *top = path_join(layer, path_below(overlay->mount->root, "/") ?: "");
	const struct mount *holder = mount_at(&files->host, top);
	autofree char *root = holder ? mount_inner_path(holder, top) : NULL;
	struct file_view *view;

	/* An overlay that the host has mounted itself is judged as any other directory of its. */
	if (!holder || (overlay->host && (!path_below(facts->scope.home, top) || streq(top, "/"))))
		return;
	view = xnew(struct file_view);
	*view = (struct file_view){ .read_only = !is_upper || !overlay->writable,
				    .is_guests = true,
				    .overlay = overlay };
	shares_find_in(view,
		       &(struct mount){ overlay->mount->id, .device = holder->device, .root = root,
					.path = overlay->path, .type = holder->type,
					.options = holder->options,
					.no_devices = overlay->mount->no_devices },
		       &files->host, &facts->scope);
	if (!view->shares.count || !share_is_hosts(view->shares.items))
		return file_view_free(view);
	*vec_push(&files->views) = view;
	/* The kernel copies up with the rights of whoever mounted it. */
	if (!view->read_only && view->shares.items->kind != SHARE_WORKSPACE)
		search_omit(
			&files->search, TOPIC_WRITES, view->shares.items->host,
			"what the guest changes in a lower layer is copied into it, whatever its mode");
}

static void read_overlay(struct collector *collector, const struct share *overlay)
{
	struct setup_facts *facts = collector->facts;
	scoped(string_list_free) string_list lower = { 0 };
	autofree char *upper = NULL;
	/* An engine's root is its image, whose layers it names as it likes. */
	bool is_image =
		overlay->host || (streq(overlay->path, "/") && !collector->audit->sandbox.wrapper);

	overlay_layers_parse(overlay->mount->options, &lower, &upper);
	if (string_list_has(&lower, "") && !overlay->host)
		name_from_bwrap(facts->process.pid, overlay->path, &lower, &upper);
	for (size_t i = 0; i < lower.count && i < LAYER_LIMIT; i++)
		if (*lower.items[i])
			add_layer(facts, overlay, lower.items[i], false);
	if (upper && *upper)
		add_layer(facts, overlay, upper, true);
	if (!is_image &&
	    (string_list_has(&lower, "") || streq(upper, "") || lower.count > LAYER_LIMIT))
		search_omit(&facts->files.search,
			    TOPIC_READS | TOPIC_SECRETS |
				    (streq(upper, "") && overlay->writable
					     ? TOPIC_WRITES | TOPIC_STARTUP
					     : 0),
			    NULL, "the layers of its overlay at %s are not named", overlay->path);
}

void overlays_observe(struct collector *collector)
{
	const struct file_view *view = collector->facts->files.views.items[0];

	vec_each(share, &view->shares)
		if (streq(share->mount->type, "overlay") && !share->mount->deleted &&
		    !share->unseen)
			read_overlay(collector, share);
}
