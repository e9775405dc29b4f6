/* Loads and attaches the programs. Nothing is pinned, so it all goes when our descriptors do. */
#include <bpf/bpf.h>
#include <sys/mman.h>

#include "kernel/doctor.h"
#include "kernel/tracer_state.h"

#define STATES_SIZE (TARGET_SLOTS * sizeof(struct target_state))

_Static_assert(TRACER_TARGET_LIMIT == TARGET_SLOTS, "the limits must agree");

static void configure(struct tracer_bpf *bpf, const struct tracer_options *options)
{
	bool outcomes = options->mode != TRACE_CALLS_ONLY;

	/* These are constants to the verifier, which removes the code that they turn off. */
	bpf->rodata->counts_outcomes = outcomes;
	bpf->rodata->times_calls = options->mode == TRACE_LATENCY;
	bpf->rodata->counts_kvm_exits = outcomes && options->kvm_exits;
	bpf->rodata->marker_cookie = options->marker_cookie;
	bpf->rodata->follow_children = !options->no_follow;
	bpf->rodata->max_threads = options->max_threads ?: TRACER_DEFAULT_THREADS;
	bpf->rodata->max_open_keys = options->max_keys ?: TRACER_DEFAULT_KEYS;

	bpf_program__set_autoload(bpf->progs.on_return, outcomes);
	bpf_program__set_autoload(bpf->progs.on_kvm_exit, bpf->rodata->counts_kvm_exits);
	bpf_program__set_autoload(
		bpf->progs.on_io_uring,
		bpf_program__set_attach_target(bpf->progs.on_io_uring, 0, "io_uring_submit_req") ==
				0 ||
			bpf_program__set_attach_target(bpf->progs.on_io_uring, 0,
						       "io_uring_submit_sqe") == 0);
	/* Attached by hand, since there may be no KVM. */
	bpf_program__set_autoattach(bpf->progs.on_kvm_exit, false);
}

static int load(struct tracer *tracer)
{
	void *states;

	tracer->bpf = tracer_bpf__open();
	if (!tracer->bpf)
		return error_negate(errno);
	configure(tracer->bpf, &tracer->options);
	TRY(tracer_bpf__load(tracer->bpf));
	TRY(tracer_bpf__attach(tracer->bpf));
	if (tracer->bpf->rodata->counts_kvm_exits)
		tracer->bpf->links.on_kvm_exit =
			bpf_program__attach(tracer->bpf->progs.on_kvm_exit);
	states = mmap(NULL, STATES_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED,
		      bpf_map__fd(tracer->bpf->maps.targets), 0);
	if (states == MAP_FAILED)
		return error_negate(errno);
	tracer->states = states;
	tracer->ring = ring_buffer__new(bpf_map__fd(tracer->bpf->maps.exit_ring),
					tracer_consume_ended, tracer, NULL);
	return tracer->ring ? 0 : error_negate(errno);
}

int tracer_load(struct tracer *tracer)
{
	int rc;

	bpf_prepare();
	TRY(bpf_check_callable());
	rc = load(tracer);
	return rc < 0 ? bpf_diagnose(rc, "cannot load the tracer") : 0;
}

void tracer_unload(struct tracer *tracer)
{
	ring_buffer__free(tracer->ring);
	if (tracer->states)
		munmap(tracer->states, STATES_SIZE);
	tracer_bpf__destroy(tracer->bpf);
}

static int sum_statistics(struct tracer *tracer, uint64_t *misses, uint64_t *run_time)
{
	struct bpf_program *program;

	*misses = *run_time = 0;
	bpf_object__for_each_program(program, tracer->bpf->obj) {
		struct bpf_prog_info info = { 0 };
		uint32_t size = sizeof(info);

		if (!bpf_program__autoload(program))
			continue;
		if (bpf_obj_get_info_by_fd(bpf_program__fd(program), &info, &size) < 0)
			return fail_host_errno("cannot read the statistics of our BPF programs");
		*misses += info.recursion_misses;
		*run_time += info.run_time_ns;
	}
	return 0;
}

int tracer_skips(struct tracer *tracer, uint64_t *skips)
{
	uint64_t run_time;

	TRY(sum_statistics(tracer, skips, &run_time));
	*skips += shared_load(tracer->bpf->bss->failed_lookups);
	return 0;
}

bool tracer_run_time(struct tracer *tracer, uint64_t *nanoseconds)
{
	uint64_t misses;

	return sum_statistics(tracer, &misses, nanoseconds) == 0 && *nanoseconds;
}
