/* What the Landlock iterator and its reader share. */
#pragma once

#define LANDLOCK_LAYER_LIMIT 16
/* The file rights that the reader's own domain handles: a pattern that no program would choose. */
#define LANDLOCK_READER_RIGHTS 0x1550

/* One for each thread. The rights are those that any of its layers handles. */
struct landlock_record {
	__u32 tid, layers;
	__u32 fs, net, scope;
};
