/* What the files that plan trials have in common. trials_run() is in inspection.h. */
#pragma once

#include "audit/probe_output.h"
#include "audit/setup/inspection.h"
#include "probes/setup_protocol.h"

#define ARRIVAL_PATIENCE_MS 500

struct trial;
/* Called only for an outcome that shows something: a success, or a refusal. */
typedef void trial_reader(struct inspection *inspection, const struct trial *trial,
			  const struct probe_record *record);

struct trial {
	trial_reader *read;
	void *result;
	int canary;	      /* a listener's place, or a watch */
	unsigned int decides; /* the interests for which the host has no answer of its own */
	char *word;
	bool arrived; /* the host saw its canary file */
};

struct trial_group {
	const void *address;
	bool reads;
};

struct trials {
	struct inspection *inspection;
	VEC(struct trial) list;
	VEC(struct trial_group) groups;
};

/* `group` is any address that the reads, or the writes, of one group have in common, or NULL. */
struct trial *trial_ask(struct trials *trials, enum trial_kind kind, const void *group,
			const char *subject, trial_reader *read, void *result);
/* The guest's word is not enough: its loopback may be its own. */
bool trial_was_heard(const struct inspection *inspection, const struct trial *trial, bool expected);
/* What a trial showed, with the detour that it took. */
struct reach trial_reach(const struct probe_record *record, bool open);
/* Each sets the trial's result, a `struct reach`: by the guest's word, or by our listener. */
trial_reader trial_read_outcome, trial_read_arrival;

int ask_about_files(struct trials *trials);
void ask_about_disks(struct trials *trials);
void ask_about_network(struct trials *trials);
