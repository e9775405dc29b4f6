/*
 * The table of evidence: a row for each rule and item, which is unknown until something shows
 * otherwise. The open rows are the findings. Verdicts, policies, diff and --fix read only this.
 */
#pragma once

#include "model/finding.h"

/* Ends the reason of a row that root could decide. */
#define NEEDS_SUDO "; run this with sudo"

enum evidence_state {
	EVIDENCE_UNKNOWN,
	EVIDENCE_OPEN,
	EVIDENCE_CLOSED,
	EVIDENCE_STATE_COUNT,
};

extern const char *const evidence_state_names[EVIDENCE_STATE_COUNT];

struct evidence {
	const struct rule *rule; /* NULL for a finding whose rule this build lacks */
	char *item; /* unless the row is open, NULL stands for each item that has no row */
	enum evidence_state state;
	enum severity severity; /* that it has, or would have if it were open */
	enum finding_basis basis;
	char *text;		       /* what closes it, or why it is unknown; NULL if open */
	const struct finding *finding; /* if open */
};

typedef VEC(struct evidence) evidence_table;
typedef VEC(const struct evidence *) evidence_rows;

/* Only for a fact read on the host, or a refusal on every route where the control worked. */
printf_like(5) void evidence_close(evidence_table *table, const struct rule *rule, const char *item,
				   enum finding_basis basis, const char *format, ...);
/* The text ends the sentence "It is not known whether the guest can ..., since". */
printf_like(5) void evidence_unknown(evidence_table *table, const struct rule *rule,
				     enum severity severity, const char *item, const char *format,
				     ...);
/*
 * Adds the findings, which it borrows, and an unknown row with this text for each rule that says
 * nothing of its other items. Of the rows about one item, the least reassuring stays.
 */
void evidence_complete(evidence_table *table, const struct rule *rules,
		       const finding_list *findings, const char *text);
void evidence_free(evidence_table *table);

static inline const char *evidence_id(const struct evidence *row)
{
	return row->finding ? row->finding->id ?: "unnamed" : row->rule->id;
}

static inline const char *evidence_text(const struct evidence *row)
{
	return row->finding ? row->finding->text : row->text;
}

/* The gravest row in that state, or NULL. */
const struct evidence *evidence_worst(const evidence_table *table, enum evidence_state state);
/* The row that decides this item: its own, else the nearest path's above it, else the rule's. */
const struct evidence *evidence_on(const evidence_table *table, const struct rule *rule,
				   const char *item);

/* The members `evidence` and `evidence_rows`, and the unknown rows as `unchecked`. */
void evidence_write(struct json_writer *json, const evidence_table *table);
/* Adds the rows that are not open. False if one is missing or broken, or lacks its finding. */
bool evidence_read(const cJSON *axis, const struct rule *rules, const finding_list *findings,
		   evidence_table *table);
/* NULL if none of the rules has this id. */
const struct rule *rule_among(const struct rule *rules, const char *id);
