/* The boundary axis: what of the host's files, sockets, processes and kernel the guest can touch.
 */
#pragma once

#include "audit/setup/judgement.h"
#include "audit/view.h"

#define SIDECAR_REMEDY "Give the guest no engine, or one that runs rootless or in a VM."

enum boundary_rule {
	RULE_HOST_READ,
	RULE_HOST_WRITE,
	RULE_STARTUP_WRITE,
	RULE_CONTROL_SOCKET,
	RULE_HOST_SOCKET,
	RULE_ABSTRACT_SOCKET,
	RULE_SHARED_NAMESPACE,
	RULE_HOST_PROCESS,
	RULE_CAPABILITY,
	RULE_HOST_ROOT,
	RULE_DEVICE,
	RULE_KERNEL_FILE,
	RULE_INHERITED_FD,
	RULE_TERMINAL,
};

struct boundary {
	struct inspecting inspecting;
	string_list abstract_names;		  /* the host's control sockets that have no file */
	string_list open_files, open_directories; /* of the host's, which the workload holds open */
};

extern const struct rule boundary_rules[];
extern const struct axis_assessor boundary_assessor;
extern const struct axis_view boundary_view;

void boundary_judge_files(struct judgement *judgement);
void boundary_judge_privileges(struct judgement *judgement, const struct boundary *boundary);
