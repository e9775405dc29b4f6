#include "probes/setup_ring.h"

#include <poll.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "probes/record.h"

static void *map_part(long ring, size_t size, off_t part)
{
	return mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, (int)ring, part);
}

/* Every kernel that connects by io_uring has both queues in one mapping. */
long ring_call(const struct io_uring_sqe *request, int patience)
{
	struct io_uring_params layout = { 0 };
	long ring = marked_call(0, SYS_io_uring_setup, 1, (long)&layout, 0, 0, 0), rc;
	struct io_uring_sqe *slot;
	char *queues;

	if (ring < 0)
		return ring;
	queues = map_part(ring, layout.cq_off.cqes + sizeof(struct io_uring_cqe),
			  IORING_OFF_SQ_RING);
	slot = map_part(ring, sizeof(*slot), IORING_OFF_SQES);
	if (queues == MAP_FAILED || slot == MAP_FAILED)
		return -errno;
	*slot = *request;
	*(unsigned int *)(queues + layout.sq_off.tail) = 1;
	rc = marked_call(0, SYS_io_uring_enter, ring, 1, 0, 0, 0);
	if (rc < 0)
		return rc;
	if (!probe_await((int)ring, POLLIN, patience))
		return -ETIMEDOUT;
	return ((struct io_uring_cqe *)(queues + layout.cq_off.cqes))->res;
}
