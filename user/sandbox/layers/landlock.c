/* A Landlock domain. It handles rights that its rules may grant again: canaries show the effect. */
#include <inttypes.h>
#include <linux/landlock.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "kernel/landlock.h"
#include "sandbox/posture.h"

static const char *host_lacks(struct host_posture *host)
{
	(void)host;
	if (syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION) >= 0)
		return NULL;
	return errno == ENOSYS || errno == EOPNOTSUPP ? "Landlock is not enabled on this host"
						      : NULL;
}

static void add_rights(struct buffer *value, const char *kind, uint32_t rights,
		       const char *const *names)
{
	const char *separator = ": ";

	if (rights)
		buffer_printf(value, "; %s", kind);
	for (unsigned int bit = 0; rights; bit++, rights >>= 1, names += *names != NULL) {
		if (!(rights & 1))
			continue;
		if (*names)
			buffer_printf(value, "%s%s", separator, *names);
		else
			buffer_printf(value, "%sbit %u", separator, bit);
		separator = ", ";
	}
}

static enum layer_state describe(uint64_t layers, struct buffer *value)
{
	if (!layers)
		return layer_says(value, STATE_OFF, "no domain");
	buffer_printf(value, "a domain of %" PRIu64 " layer%s", layers, layers == 1 ? "" : "s");
	return STATE_ON;
}

static enum layer_state describe_record(const struct landlock_record *record, struct buffer *value)
{
	enum layer_state state = describe(record->layers, value);

	add_rights(value, "handles files", record->fs,
		   ARGV("execute", "write_file", "read_file", "read_dir", "remove_dir",
			"remove_file", "make_char", "make_dir", "make_reg", "make_sock",
			"make_fifo", "make_block", "make_sym", "refer", "truncate", "ioctl_dev"));
	add_rights(value, "handles network", record->net, ARGV("bind_tcp", "connect_tcp"));
	add_rights(value, "scopes", record->scope, ARGV("abstract_unix_socket", "signal"));
	return state;
}

static enum layer_state read_thread(const struct thread_files *thread, struct buffer *value)
{
	const struct buffer *records = &thread->surveys[LAYER_LANDLOCK].found;
	struct landlock_record record;
	uint64_t layers;

	if (!thread->directory && proc_status_number(thread->status, "Landlock", 10, &layers))
		return describe(layers, value) == STATE_ON
			       ? layer_says(value, STATE_ON, ", as counted from inside")
			       : STATE_OFF;
	for (size_t at = 0; at + sizeof(record) <= records->size; at += sizeof(record)) {
		memcpy(&record, records->data + at, sizeof(record));
		if (record.tid == (uint32_t)thread->task->tid)
			return describe_record(&record, value);
	}
	buffer_printf(value, "unknown: %s",
		      thread->surveys[LAYER_LANDLOCK].failure ?: "the thread was not read");
	return STATE_UNKNOWN;
}

static const struct layer_type landlock_layer = {
	.id = LAYER_LANDLOCK,
	.name = "landlock",
	.needs_policy = true,
	.host_lacks = host_lacks,
	.survey = landlock_read,
	.read = read_thread,
};
REGISTRY_ADD(layers, landlock_layer);
