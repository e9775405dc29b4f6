# A guest that says "up" on the serial port, does one load ROUNDS times, and ends. Assemble it with
# --defsym ROUNDS=N, VIRTIO=ADDRESS and the load's name. It boots by multiboot, or by PVH if that is defined.
.ifdef PVH
	.section .note.pvh, "a", @note
	.long	4, 4, 18
	.asciz	"Xen"
	.long	_start
.endif
	.text
	.code32
	.long	0x1badb002, 0, -0x1badb002
	.globl	_start
_start:
.ifdef DISK
	mov	VIRTIO, %eax
	mov	VIRTIO + 8, %eax
	movl	$1, VIRTIO + 0x70	# the device is seen
	movl	$3, VIRTIO + 0x70	# it has a driver
	movl	$1, VIRTIO + 0x24
	movl	$1, VIRTIO + 0x20	# which speaks version 1
	movl	$11, VIRTIO + 0x70
	movl	$4, VIRTIO + 0x38	# the queue's length
	movl	$queue, VIRTIO + 0x80
	movl	$available, VIRTIO + 0x90
	movl	$used, VIRTIO + 0xa0
	movl	$1, VIRTIO + 0x44
	movl	$15, VIRTIO + 0x70	# the driver is ready
.endif
	mov	$0x3f8, %dx
	mov	$'u', %al
	out	%al, %dx
	mov	$'p', %al
	out	%al, %dx
	mov	$ROUNDS, %edi
again:
.ifdef SERIAL
	mov	$0x3fd, %dx
	in	%dx, %al
.endif
.ifdef PIC
	in	$0x21, %al
.endif
.ifdef MMIO
	mov	%eax, 0xe0000000
.endif
.ifdef DISK
	incw	available + 2
	movl	$0, VIRTIO + 0x50
	mov	available + 2, %ax
wait:	cmp	used + 2, %ax
	jne	wait
.endif
.ifdef CPUID
	xor	%eax, %eax
	cpuid
.endif
.ifdef HYPERCALL
	mov	$1, %eax
	vmmcall
.endif
	dec	%edi
	jnz	again
.ifdef PVH
	mov	$0x600, %dx		# Cloud Hypervisor's power switch
	mov	$0x34, %al
	out	%al, %dx
	mov	$0xfe, %al		# Firecracker's reset line
	out	%al, $0x64
	hlt
.endif
	lidt	request
	int3

	.data
	.balign	4096
# One request, to read the first sector: address, length, flags and successor of each part.
queue:	.long	request, 0, 16, 1 | 1 << 16
	.long	sector, 0, 512, 3 | 2 << 16
	.long	sector + 512, 0, 1, 2
	.skip	16
available:
	.balign	4096
used:	.skip	64
request: .skip	16
sector:	.skip	513
