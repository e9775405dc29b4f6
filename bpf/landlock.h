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

#define LANDLOCK_RULE_LIMIT 512
#define LANDLOCK_NAMES_SIZE 512
#define LANDLOCK_NAME_SIZE 256

/* A rule: the rights that any layer grants beneath a file, and that file within its file system. */
struct landlock_path {
	__u32 rights;
	__u32 device; /* as the kernel holds it; 0 if the file could not be named */
	/* From the file up to the root. Each ends in a NUL, and an empty one ends them all. */
	char names[LANDLOCK_NAMES_SIZE + LANDLOCK_NAME_SIZE];
};
