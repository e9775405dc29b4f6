/* Loads the programs of bpf/kvm.h, as far as this host's KVM has their hooks. */
#include <unistd.h>

#include "kernel/kvm_layout.h"
#include "kernel/loader.h"
#include "kernel/tracer_state.h"

static bool is_kvms(const struct bpf_program *program)
{
	return starts_with(bpf_program__name(program), "on_kvm_");
}

void tracer_configure_kvm(struct tracer *tracer, const struct loader *loader)
{
	struct tracer_bpf *bpf = tracer->bpf;
	struct kvm_layout layout = { 0 };
	struct bpf_program *program;
	bool in_full;

	bpf->rodata->counts_kvm_exits &= access("/sys/module/kvm", F_OK) == 0;
	/* Until it had this allocator, Linux warned when an untyped program used a growing map. */
	in_full = bpf->rodata->counts_kvm_exits &&
		  kernel_types_find(&loader->types, BTF_KIND_STRUCT, "bpf_mem_alloc");
	if (in_full)
		kvm_layout_read(&layout);
	bpf->rodata->kvm_layout = layout;
	bpf_object__for_each_program(program, bpf->obj)
		if (is_kvms(program)) {
			bpf_program__set_autoload(program, in_full);
			bpf_program__set_autoattach(program, false);
		}
	bpf_program__set_autoload(bpf->progs.on_kvm_return, bpf->rodata->counts_kvm_exits);
	bpf_program__set_autoload(bpf->progs.on_kvm_exit, layout.processor);
	bpf_program__set_autoload(bpf->progs.on_kvm_entry,
				  layout.processor && bpf->rodata->times_calls);
	tracer->kvm_coverage = !in_full		  ? KVM_UNSEEN
			       : layout.processor ? KVM_SEEN
						  : KVM_WITHOUT_EXITS;
}

/* Some of the counts would pass for all, so either every hook counts or none. */
void tracer_attach_kvm(struct tracer *tracer)
{
	struct tracer_bpf *bpf = tracer->bpf;
	struct bpf_program *program;

	bpf_object__for_each_program(program, bpf->obj) {
		struct bpf_link *link;

		if (!is_kvms(program) || !bpf_program__autoload(program))
			continue;
		link = bpf_program__attach(program);
		if (program == bpf->progs.on_kvm_return)
			bpf->links.on_kvm_return = link;
		else if (link)
			*vec_push(&tracer->kvm_links) = link;
		if (!link)
			tracer->kvm_coverage = KVM_UNSEEN;
	}
	while (!tracer->kvm_coverage && tracer->kvm_links.count)
		bpf_link__destroy(tracer->kvm_links.items[--tracer->kvm_links.count]);
}
