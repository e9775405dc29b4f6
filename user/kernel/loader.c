#include "kernel/loader.h"

#include <bpf/bpf.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#define LICENSE "Dual MIT/GPL"
#define VERIFIER_LOG_SIZE ((1 << 24) - 1)

static const struct section {
	const char *name; /* as libbpf matches it */
	enum bpf_prog_type type;
	enum bpf_attach_type attach_type;
	const char *hook_prefix; /* of the hook's name among the kernel's types */
	int hook_kind;
} sections[] = {
	{ "raw_tp+", BPF_PROG_TYPE_RAW_TRACEPOINT },
	{ "tp_btf/", BPF_PROG_TYPE_TRACING, BPF_TRACE_RAW_TP, "btf_trace_", BTF_KIND_TYPEDEF },
	{ "iter/", BPF_PROG_TYPE_TRACING, BPF_TRACE_ITER, "bpf_iter_", BTF_KIND_FUNC },
};

/* A program that libbpf has relocated, and the kernel has yet to see. */
struct deferred {
	struct bpf_program *program;
	const struct section *section;
	struct bpf_insn *code;
	size_t length;
	struct bpf_prog_load_opts options;
	int rc;
};

struct batch {
	const struct loader *loader;
	VEC(struct deferred) programs;
	atomic_size_t next;
};

/* libbpf gives its callbacks no context. */
static _Thread_local struct batch *current_batch;

static const char *hook_name(const struct bpf_program *program)
{
	return strchr(bpf_program__section_name(program), '/') + 1;
}

static uint32_t hook_id(const struct loader *loader, const struct bpf_program *program)
{
	array_each(section, sections)
		if (section->hook_prefix &&
		    starts_with(bpf_program__section_name(program), section->name)) {
			autofree char *name =
				xasprintf("%s%s", section->hook_prefix, hook_name(program));

			return kernel_types_find(&loader->types, section->hook_kind, name);
		}
	return 0;
}

bool loader_has_hook(const struct loader *loader, const struct bpf_program *program)
{
	return hook_id(loader, program);
}

/* Takes the program out of libbpf's hands, and leaves it an empty one to load. */
static int defer(struct bpf_program *program, struct bpf_prog_load_opts *options, long section)
{
	struct bpf_insn empty[] = { { .code = BPF_ALU64 | BPF_MOV | BPF_K },
				    { .code = BPF_JMP | BPF_EXIT } };
	size_t length = bpf_program__insn_cnt(program);
	struct bpf_insn *code = xcalloc(length, sizeof(*code));

	memcpy(code, bpf_program__insns(program), length * sizeof(*code));
	*vec_push(&current_batch->programs) =
		(struct deferred){ program, &sections[section], code, length, *options };
	*options = (struct bpf_prog_load_opts){ .sz = sizeof(*options) };
	return bpf_program__set_insns(program, empty, ARRAY_SIZE(empty));
}

static int attach(const struct bpf_program *program, long section, struct bpf_link **link)
{
	if (!sections[section].hook_prefix)
		*link = bpf_program__attach_raw_tracepoint(program, hook_name(program));
	else if (sections[section].attach_type == BPF_TRACE_ITER)
		*link = bpf_program__attach_iter(program, NULL);
	else
		*link = bpf_program__attach_trace(program);
	return *link ? 0 : error_negate(errno);
}

/* To libbpf each is a raw tracepoint, for which it does not read the kernel's types. */
static void take_over_sections(void)
{
	array_each(section, sections) {
		LIBBPF_OPTS(libbpf_prog_handler_opts, handler, .cookie = section - sections,
			    .prog_prepare_load_fn = defer, .prog_attach_fn = attach);

		libbpf_register_prog_handler(section->name, BPF_PROG_TYPE_RAW_TRACEPOINT,
					     section->attach_type, &handler);
	}
}

/* The real program takes the empty one's descriptor, so that libbpf attaches and closes it. */
static int verify(struct deferred *deferred)
{
	autoclose int fd =
		bpf_prog_load(deferred->section->type, bpf_program__name(deferred->program),
			      LICENSE, deferred->code, deferred->length, &deferred->options);

	if (fd < 0)
		return fd;
	return dup3(fd, bpf_program__fd(deferred->program), O_CLOEXEC) < 0 ? error_negate(errno)
									   : 0;
}

static void *verify_remaining(void *context)
{
	struct batch *batch = context;

	for (size_t i; (i = batch->next++) < batch->programs.count;) {
		struct deferred *deferred = &batch->programs.items[i];

		deferred->options.attach_btf_id = hook_id(batch->loader, deferred->program);
		deferred->rc = verify(deferred);
	}
	return NULL;
}

static int explain_refusal(struct deferred *deferred)
{
	if (getenv("SANDGAUGE_DEBUG")) {
		autofree char *log = xcalloc(VERIFIER_LOG_SIZE, 1);

		deferred->options.log_level = 1;
		deferred->options.log_buf = log;
		deferred->options.log_size = VERIFIER_LOG_SIZE;
		verify(deferred);
		fprintf(stderr, "the kernel refused %s:\n%s", bpf_program__name(deferred->program),
			log);
	}
	return deferred->rc;
}

static int longest_first(const void *left, const void *right)
{
	return compare_values(((const struct deferred *)right)->length,
			      ((const struct deferred *)left)->length);
}

static int verify_all(struct batch *batch)
{
	autovec VEC(pthread_t) helpers = { 0 };
	pthread_t helper;

	vec_sort(&batch->programs, longest_first);
	for (size_t busy = 1; busy < batch->programs.count && busy < (size_t)get_nprocs(); busy++)
		if (pthread_create(&helper, NULL, verify_remaining, batch) == 0)
			*vec_push(&helpers) = helper;
	verify_remaining(batch);
	vec_each(started, &helpers)
		pthread_join(*started, NULL);
	vec_each(deferred, &batch->programs)
		if (deferred->rc < 0)
			return explain_refusal(deferred);
	return 0;
}

static void batch_free(struct batch *batch)
{
	vec_each(deferred, &batch->programs)
		free(deferred->code);
	vec_free(&batch->programs);
}

int loader_load(const struct loader *loader, struct bpf_object_skeleton *skeleton)
{
	scoped(batch_free) struct batch batch = { .loader = loader };
	int rc;

	TRY(kernel_types_write(&loader->types, bpf_object__btf(*skeleton->obj), loader->subset_fd));
	current_batch = &batch;
	rc = bpf_object__load_skeleton(skeleton);
	current_batch = NULL;
	return rc < 0 ? rc : verify_all(&batch);
}

int loader_open(struct loader *loader)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, take_over_sections);
	loader->subset_fd = memfd_create("kernel-types", MFD_CLOEXEC);
	if (loader->subset_fd < 0)
		return error_negate(errno);
	snprintf(loader->subset_path, sizeof(loader->subset_path), "/proc/self/fd/%d",
		 loader->subset_fd);
	loader->options.sz = sizeof(loader->options);
	/* Without /proc, libbpf finds the types itself. */
	if (access(loader->subset_path, R_OK) == 0)
		loader->options.btf_custom_path = loader->subset_path;
	return kernel_types_read(KERNEL_BTF, &loader->types);
}

void loader_close(struct loader *loader)
{
	kernel_types_free(&loader->types);
	close_fd(&loader->subset_fd);
}
