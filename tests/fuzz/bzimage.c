/* The header of a kernel that --kernel names. */
#include "adapters/drivers/microvm/kernel.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	size_t offset, payload_size;

	if (bzimage_payload(data, size, &offset, &payload_size) &&
	    (offset > size || payload_size > size - offset))
		abort();
	return 0;
}
