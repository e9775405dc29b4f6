#include "axes/surface/devices.h"

#include <sys/sysmacros.h>

enum device_state {
	DEVICE_NOT_OPENED,
	DEVICE_OPENED,
	DEVICE_REFUSED,
	DEVICE_INCONCLUSIVE,
	DEVICE_STATE_COUNT,
};

static const struct catalog_request catalog[CATALOG_SIZE] = { CATALOG_REQUESTS };

static enum device_state state_of(const struct probe_record *sweep)
{
	if (!sweep)
		return DEVICE_NOT_OPENED;
	if (probe_record_problem(sweep))
		return DEVICE_INCONCLUSIVE;
	return sweep->outcome == PROBE_OK ? DEVICE_OPENED : DEVICE_REFUSED;
}

static bool acknowledges(const struct probe_record *sweep, int request)
{
	return sweep && sweep->outcome == PROBE_OK && sweep->number >> request & 1;
}

static void write_device(struct json_writer *json, const struct probe_record *node,
			 const struct probe_record *sweep)
{
	static const char *const states[] = { "not-opened", "opened", "refused", "inconclusive" };

	json_open_row(json, NULL);
	json_put_string(json, "path", node->name);
	json_put_string(json, "type", node->kind);
	json_put_u64(json, "major", major(node->number));
	json_put_u64(json, "minor", minor(node->number));
	json_put_string(json, "state", states[state_of(sweep)]);
	if (state_of(sweep) == DEVICE_REFUSED)
		json_put_string(json, "errno", probe_errno_name(sweep->number));
	if (state_of(sweep) == DEVICE_OPENED) {
		json_open_array(json, "acknowledged");
		for (int i = 0; i < CATALOG_SIZE; i++)
			if (acknowledges(sweep, i))
				json_put_string(json, NULL, catalog[i].name);
		json_close_array(json);
	}
	json_close_object(json);
}

static void put_number(struct json_writer *json, const char *key, const struct probe_record *record)
{
	json_put_measured(json, key, record, record ? record->number : 0);
}

void devices_write_members(struct json_writer *json, const struct probe_output *guest)
{
	const struct probe_record *entries = probe_find_ok(guest, "dev", "entries");

	put_number(json, "dev_entries", entries);
	if (!entries) {
		json_put_null(json, "devices");
		return;
	}
	json_open_array(json, "devices");
	vec_each(node, &guest->records)
		if (streq(node->kind, "block") || streq(node->kind, "character"))
			write_device(json, node, probe_find(guest, "sweep", node->name));
	json_close_array(json);
}

void ioctl_catalog_write(struct json_writer *json, const char *key,
			 const struct probe_output *guest)
{
	size_t in_state[DEVICE_STATE_COUNT] = { 0 }, devices[CATALOG_SIZE] = { 0 }, requests = 0;

	if (!probe_find_ok(guest, "dev", "entries")) {
		json_put_null(json, key);
		return;
	}
	vec_each(node, &guest->records) {
		const struct probe_record *sweep = probe_find(guest, "sweep", node->name);

		if (!streq(node->kind, "character"))
			continue;
		in_state[state_of(sweep)]++;
		for (int i = 0; i < CATALOG_SIZE; i++)
			if (acknowledges(sweep, i) && !devices[i]++)
				requests++;
	}
	json_open_object(json, key);
	json_put_u64(json, "acknowledged", requests);
	json_put_u64(json, "character_devices", devices_count(guest, "character"));
	json_put_u64(json, "opened", in_state[DEVICE_OPENED]);
	json_put_u64(json, "open_errors", in_state[DEVICE_REFUSED]);
	json_put_u64(json, "not_opened", in_state[DEVICE_NOT_OPENED]);
	json_put_u64(json, "inconclusive", in_state[DEVICE_INCONCLUSIVE]);
	json_open_array(json, "requests");
	for (int i = 0; i < CATALOG_SIZE; i++) {
		json_open_row(json, NULL);
		json_put_string(json, "name", catalog[i].name);
		json_put_u64(json, "acknowledged_by", devices[i]);
		json_close_object(json);
	}
	json_close_array(json);
	json_close_object(json);
}

void kvm_write_members(struct json_writer *json, const struct probe_output *guest)
{
	static const char *const questions[] = { "api_version", "vcpu_mmap_size",
						 "recommended_vcpus" };

	array_each(question, questions)
		put_number(json, *question, probe_find_ok(guest, "kvm", *question));
}

size_t devices_count(const struct probe_output *guest, const char *kind)
{
	size_t count = 0;

	vec_each(record, &guest->records)
		count += streq(record->kind, kind);
	return count;
}
